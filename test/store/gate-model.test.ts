import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';
import { pipeline, resultOf } from '../support/pipeline.ts';

keepWarehousesOpen();

const quality = fc.constantFrom('mend', 'mend', 'empty', 'break');
const step = fc.oneof(
  { weight: 2, arbitrary: fc.record({ act: fc.constant('upstream'), quality }) },
  {
    weight: 2,
    arbitrary: fc.record({ act: fc.constant('repair'), quality, back: fc.constantFrom(1, 1, 2) }),
  },
  {
    weight: 1,
    arbitrary: fc.record({ act: fc.constant('backfill'), quality, name: fc.constantFrom('fx', 'report') }),
  },
  {
    weight: 5,
    arbitrary: fc.record({
      act: fc.constant('downstream'),
      quality,
      policy: fc.constantFrom('enforce', 'enforce', 'warn', 'off'),
    }),
  },
);
const gate = fc.record({
  type: fc.constantFrom('success', 'has_data', 'failure', 'always'),
  consume_repairs: fc.boolean(),
});

/** The rules, for one gate. */
function passes({ type, consume_repairs }, { runs, used, standsFailed }) {
  const latest = runs.at(-1);
  if (!latest) return false;
  const wanted = {
    success: ['mend', 'empty'],
    has_data: ['mend'],
    failure: ['break'],
    always: [latest.quality],
  };
  if (!wanted[type].includes(latest.quality)) return false;
  if (standsFailed && (type === 'success' || type === 'has_data')) return false;
  return latest.run > used.run || (consume_repairs && latest.revision > used.revision);
}

test.each(['group', 'transform'])(
  'a %s gate follows the model through random histories',
  async (kind) => {
    const outcomes = new Set();
    const property = fc.asyncProperty(
      gate,
      fc.array(step, { minLength: 14, maxLength: 20 }),
      async (gate, steps) => {
        const depends_on = [
          kind === 'group' ? { group: 'up', ...gate } : { transform: 'fx', gate: true, ...gate },
        ];
        const project = await pipeline({
          groups: kind === 'group' ? { down: { depends_on } } : {},
          transforms: { 'up.fx': {}, 'down.report': kind === 'group' ? {} : { depends_on } },
        });
        const model = { runs: [], used: { run: 0, revision: 0 }, standsFailed: false };
        for (const { act, quality, back, name, policy } of steps) {
          if (act === 'backfill') {
            await project[quality](name).cli(`backfill --from 2026-01-01 --to 2026-01-01 -s ${name}`);
          } else if (act === 'downstream') {
            const isOpen = policy !== 'off' && passes(gate, model);
            const executed = quality === 'break' ? 'failed' : 'success';
            const { status } = resultOf(
              await project[quality]('report').json(`run -s report --gates ${policy}`),
              'report',
            );
            expect(status).toBe(isOpen || policy !== 'enforce' ? executed : 'skipped');
            if (isOpen && status === 'success') model.used = { ...model.runs.at(-1) };
            if (policy === 'enforce') outcomes.add(status);
          } else {
            const repaired = act === 'repair' && model.runs.at(-back);
            const { run } = await project[quality]('fx').json(
              repaired ? `retry ${repaired.run} -s fx` : 'run -s fx',
            );
            if (!repaired) model.runs.push({ run, revision: 1, quality });
            else
              Object.assign(repaired, {
                quality,
                revision: repaired.revision + (quality === 'break' ? 0 : 1),
              });
            model.standsFailed = kind === 'group' && quality === 'break';
          }
        }
      },
    );
    await fc.assert(property, { seed: 5, numRuns: Number(process.env.ETLCRAFT_TEST_ROUNDS ?? 12) });
    expect([...outcomes].sort()).toEqual(['failed', 'skipped', 'success']);
  },
  600_000,
);
