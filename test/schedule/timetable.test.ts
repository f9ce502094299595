import fc from 'fast-check';
import { expect, test } from 'vitest';
import cases from '../../fixtures/timetables.json' with { type: 'json' };
import { scheduledProject } from './support.ts';

const names = (ids) => ids.map((id) => id.split('.')[1]).sort();

test.each(cases)('$name', async (example) => {
  const { ticks } = await scheduledProject(example).json(
    `plan --from ${example.from} --days ${example.days}`,
  );
  const shown = ticks.map(({ at, transforms, held }) => ({
    at: at.replace(':00.000', ''),
    runs: names(transforms),
    held: names(held),
  }));
  expect(shown).toEqual(example.ticks);
});

const caseNamed = (name) => scheduledProject(cases.find((example) => example.name === name));

test('the timetable says what is held, for which root and until when', async () => {
  const subject = caseNamed('a weekly upstream holds only on its own day');
  expect((await subject.cli('plan --from 2026-01-08 --days 4')).stdout).toBe(`Times are in UTC.

Thu 2026-01-08
  04:00  runs   run_1st: catalog_items, customer_ads and orders
         holds  order_shipping until 09:00, for customers
  09:00  runs   run_next: customers and order_shipping

Fri 2026-01-09  as on Thu 2026-01-08

Sat 2026-01-10
  04:00  runs   run_1st: catalog_items and customer_ads
         holds  orders until 07:00, for sales_lookup
         holds  order_shipping until 09:00, for customers
  07:00  runs   run_1st: sales_lookup and orders
         holds  order_shipping until 09:00, for customers
  09:00  runs   run_next: customers and order_shipping

Sun 2026-01-11  as on Thu 2026-01-08
`);
  expect((await subject.json('plan --from 2026-01-08')).ticks[0].held_by).toEqual([
    {
      root: 'run_next.customers',
      until: '2026-01-08T09:00:00.000Z',
      transforms: ['run_next.order_shipping'],
    },
  ]);
});

test("the plan starts on the project's today, and shows its clocks", async () => {
  const subject = caseNamed('a time that comes twice');
  subject.clock = { ...subject.clock, now: () => Date.parse('2026-07-01T23:00Z') };
  expect((await subject.cli('plan')).stdout).toMatch(/Europe\/Berlin.*Thu 2026-07-02\n {2}02:30/s);
});

test('a pause by command counts like one in YAML', async () => {
  const subject = scheduledProject(cases[0]);
  await subject.cli('pause customers');
  const { stdout } = await subject.cli('plan');
  expect(stdout).toMatch(/04:00.*run_next: order_shipping.*Paused: run_next.customers/s);
  expect(stdout).not.toContain('09:00');
});

test.each([
  ['--from 2026-02-30', 'YYYY-MM-DD'],
  ['--days 0', 'whole number'],
])('plan %s is refused', async (flags, words) => {
  const { status, stderr } = await scheduledProject(cases[0]).cli(`plan ${flags}`);
  expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
});

const schedule = fc.record(
  {
    at: fc.subarray(['00:00', '02:30', '04:00', '09:00', '12:00', '23:00'], { minLength: 1, maxLength: 3 }),
    days: fc.subarray(['sat', 'sun', 'mon'], { minLength: 1 }),
  },
  { requiredKeys: ['at'] },
);
const rarely = fc.nat(5).map((roll) => roll === 5);
const group = fc.record({ schedule: fc.option(schedule), rerun_roots: fc.boolean() });
const transform = fc.record({
  group: fc.nat(2),
  inputs: fc.oneof(fc.constant([]), fc.array(fc.nat(99), { minLength: 1, maxLength: 3 })),
  schedule: fc.option(schedule, { freq: 2 }),
  paused: rarely,
});
const groups = fc.array(group, { minLength: 3, maxLength: 3 });
const transforms = fc.array(transform, { minLength: 10, maxLength: 16 });

/** Each transform reads only earlier ones, and keeps its own schedule only where the rules allow one. */
function randomProject(groups, drawn) {
  const transforms = drawn.map(({ group, inputs, schedule, paused }, index) => {
    const from = index > 0 && inputs.length > 0 ? inputs.map((input) => `t${input % index}`) : undefined;
    const own = schedule && !(from && groups[group].schedule) && { schedule, override_group_schedule: true };
    return [`g${group}.t${index}`, { from, paused, ...own }];
  });
  const yamls = groups.map((yaml, index) => [`g${index}`, { ...yaml, schedule: yaml.schedule ?? undefined }]);
  return {
    timezone: 'Europe/Berlin',
    groups: Object.fromEntries(yamls),
    transforms: Object.fromEntries(transforms),
  };
}

test('whatever is held runs later that day, at the time that the plan names', async () => {
  const dayOf = (at) => new Date(at).toLocaleDateString('en-CA', { timeZone: 'Europe/Berlin' });
  let holds = 0;
  const property = fc.asyncProperty(groups, transforms, async (...drawn) => {
    const example = randomProject(...drawn);
    // The clocks go forward on the second day.
    const { ticks } = await scheduledProject(example).json('plan --from 2026-03-28 --days 3');
    for (const { at, transforms, held, held_by } of ticks) {
      expect([...transforms, ...held].filter((id) => example.transforms[id].paused)).toEqual([]);
      expect(held_by.flatMap((hold) => hold.transforms).sort()).toEqual(held.toSorted());
      for (const { until, transforms: waiting } of held_by) {
        holds++;
        expect([until > at, dayOf(until)]).toEqual([true, dayOf(at)]);
        expect(ticks.find((tick) => tick.at === until).transforms).toEqual(expect.arrayContaining(waiting));
      }
    }
  });
  await fc.assert(property, { seed: 20_260_328, numRuns: 60 });
  expect(holds).toBeGreaterThan(50);
});

test("`status` gives each group the plan's first tick that runs any of it", async () => {
  let compared = 0;
  const property = fc.asyncProperty(groups, transforms, async (...drawn) => {
    const subject = scheduledProject(randomProject(...drawn));
    const now = '2026-03-28T05:00:00.000Z';
    subject.clock = { ...subject.clock, now: () => Date.parse(now) };
    const { ticks } = await subject.json('plan --from 2026-03-28 --days 9');
    for (const { id: name, next_tick } of (await subject.json('status')).groups) {
      const runsGroup = (tick) => tick.transforms.some((id) => id.startsWith(`${name}.`));
      expect(next_tick).toBe(ticks.find((tick) => tick.at > now && runsGroup(tick))?.at ?? null);
      if (next_tick) compared++;
    }
  });
  await fc.assert(property, { seed: 20_260_329, numRuns: 30 });
  expect(compared).toBeGreaterThan(50);
});
