import { describe, expect, test } from 'vitest';
import { sharedStore } from '../support/checkouts.ts';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';

keepWarehousesOpen();

const appendTo = (table) =>
  `create table if not exists ${table} (n int); insert into ${table} select day(date '{{ run_date }}')`;
const group = (at, transforms, more = {}) => ({ schedule: { at }, transforms, ...more });
const OLD = { groups: { g: group('04:00', { log: appendTo('log') }) } };
const WITH_H = { groups: { ...OLD.groups, h: group('04:00', { fresh: appendTo('fresh') }) } };
const RENAMED = { groups: { h: OLD.groups.g } };

/** Each checkout has looked at the start of Monday 5 January. */
async function deployed(...versions) {
  const store = await sharedStore();
  const checkouts = versions.map(store.checkout);
  const inTurn = async (times, order = checkouts) => {
    for (const time of times) for (const checkout of order) await checkout.tick(time);
  };
  await inTurn(['00:00']);
  const days = async (table) => (await store.query(`from ${table}`)).flat();
  return { ...store, checkouts, inTurn, days };
}

const missed = async (checkout) =>
  (await checkout.json('history')).missed_ticks.map(({ id, count }) => `${id} ${count}`);
const problems = async (checkout) => (await checkout.json('status')).problems.map(({ kind }) => kind);
const TWO_DAYS = ['04:01', '05:01', '2026-01-06 04:01', '05:01'];

describe('two checkouts that take turns', () => {
  test.each([
    ['old', [OLD, WITH_H]],
    ['new', [WITH_H, OLD]],
  ])('run a group that only one has, with the %s one first', async (_, versions) => {
    const { checkouts, inTurn, days } = await deployed(...versions);
    await inTurn(TWO_DAYS);
    expect([await days('log'), await days('fresh')]).toEqual([
      [5, 6],
      [5, 6],
    ]);
    expect([await missed(checkouts[0]), await problems(checkouts[0])]).toEqual([[], []]);
  });

  test('run a schedule once a day if they differ in its time, and record the other tick as missed', async () => {
    const { checkouts, inTurn, days } = await deployed(OLD, {
      groups: { g: group('05:00', { log: appendTo('log') }) },
    });
    await inTurn(TWO_DAYS);
    expect([await days('log'), await missed(checkouts[0])]).toEqual([
      [5, 6],
      ['g 1', 'g 1'],
    ]);
    await inTurn(['2026-01-07 04:01', '05:01'], [checkouts[1]]);
    expect(await days('log')).toEqual([5, 6, 7]);
  });

  test('run a tick that both their schedules have once', async () => {
    const twice = { groups: { g: group(['04:00', '05:00'], { log: appendTo('log') }) } };
    const { checkouts, inTurn, days } = await deployed(OLD, twice);
    await inTurn(TWO_DAYS);
    expect([await days('log'), await missed(checkouts[0])]).toEqual([[5, 5, 6, 6], []]);
  });

  test('run a transform that the one which claimed the tick lacks', async () => {
    const more = { groups: { g: group('04:00', { log: appendTo('log'), fresh: appendTo('fresh') }) } };
    const { checkouts, inTurn, days } = await deployed(OLD, more, more);
    await inTurn(TWO_DAYS);
    expect([await days('log'), await days('fresh')]).toEqual([
      [5, 6],
      [5, 6],
    ]);
    await inTurn(['2026-01-07 04:01', '2026-01-08 04:01'], [checkouts[0]]);
    await checkouts[1].tick('04:02');
    expect([await days('fresh'), await missed(checkouts[0])]).toEqual([[5, 6, 8], ['g.fresh 1']]);
  });

  test.each([
    ['group', RENAMED],
    ['transform', { groups: { g: group('04:00', { renamed: appendTo('log') }) } }],
  ])('do not append twice through a %s that one has renamed', async (_, renamed) => {
    const { checkouts, inTurn, days } = await deployed(OLD, renamed);
    await inTurn(TWO_DAYS);
    await checkouts[1].tick('2026-01-07 04:00');
    expect(await days('log')).toEqual([5, 6, 7]);
  });

  test('leave a run that was cut off to the one that has its transforms', async () => {
    const { checkouts, clock, days } = await deployed(OLD, WITH_H);
    const [old, fresh] = checkouts;
    clock.set('04:00');
    const tick = fresh.start('tick --connections 1', { onStep: () => tick.signal('SIGINT') });
    await tick.done;
    await old.tick('04:01');
    await fresh.tick('04:01');
    expect([await days('log'), await days('fresh')]).toEqual([[5], [5]]);
  });
});

describe('ticks that are owed are recorded as missed', () => {
  test.each([
    ['renamed', RENAMED],
    ['removed', { groups: { other: { transforms: { a: 'select 1' } } } }],
    ['paused in its YAML', { groups: { g: { ...OLD.groups.g, paused: true } } }],
    ['moved to another time zone', { ...OLD, timezone: 'Asia/Tokyo' }],
  ])('when the group is %s', async (_, version) => {
    const { checkouts } = await deployed(OLD);
    const checkout = checkouts[0].deploy(version);
    expect(await checkout.tick('2026-01-07 06:00')).toEqual([]);
    expect([await missed(checkout), await problems(checkout)]).toEqual([['g 3'], []]);
    expect((await checkout.cli('status')).stdout).toContain('the schedule of group g missed 3 ticks');
  });

  test.each([true, false])('up to a pause (a scheduler looks during it: %s)', async (looks) => {
    const {
      checkouts: [checkout],
      clock,
    } = await deployed(OLD);
    clock.set('2026-01-06 06:00');
    await checkout.cli('pause group:g');
    clock.set('2026-01-09 06:00');
    if (looks) await checkout.cli('tick');
    await checkout.cli('resume group:g');
    expect([await checkout.tick('06:01'), await missed(checkout)]).toEqual([[], ['g 2']]);
  });

  test('when a rename is deployed to a new folder, once the old checkout has had an hour', async () => {
    const { checkout } = await deployed(OLD);
    const fresh = checkout(RENAMED);
    await fresh.tick('06:00');
    expect([await missed(fresh), await problems(fresh)]).toEqual([[], ['overdue']]);
    await fresh.tick('07:00');
    await fresh.tick('2026-01-09 06:00');
    expect([await missed(fresh), await problems(fresh)]).toEqual([['g 1'], []]);
  });
});

test.each([true, false])(
  'a pause makes `tick --now` in the past miss nothing (it looks during it: %s)',
  async (looks) => {
    const { checkouts, clock } = await deployed(OLD);
    const [checkout] = checkouts;
    clock.set('2026-06-01 00:00');
    await checkout.cli('pause group:g');
    if (looks) await checkout.cli('tick --now 2026-01-05T06:00');
    await checkout.cli('resume group:g');
    await checkout.cli('tick --now 2026-01-05T07:00');
    expect(await missed(checkout)).toEqual([]);
    expect((await checkout.json('tick --now 2026-01-06T04:00')).runs).toHaveLength(1);
  },
);

test('a rollback goes on at the old time, and misses nothing of what it has removed', async () => {
  const {
    checkouts: [checkout],
    inTurn,
    days,
  } = await deployed(OLD);
  checkout.deploy({ groups: { g: group('05:00', { log: appendTo('log') }), h: WITH_H.groups.h } });
  await inTurn(['01:00', '04:01', '05:01']);
  checkout.deploy(OLD);
  await inTurn(['06:00', '2026-01-06 04:01', '05:01']);
  expect([await days('log'), await days('fresh'), await missed(checkout)]).toEqual([[5, 6], [5], []]);
});

describe('a project that does not compile', () => {
  const TYPO = { 'transforms/g/_group.yml': 'schedule: [' };

  test('makes `status` fail there and elsewhere, until it is mended', async () => {
    const {
      checkouts: [broken],
      checkout,
    } = await deployed(OLD);
    const sound = checkout(OLD);
    await broken.write(TYPO).tick('01:00');
    expect(await broken.cli('status')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('does not compile here'),
    });
    expect(await sound.cli('status')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(broken.root),
    });
    expect(await problems(broken.deploy(OLD))).toEqual([]);
    await broken.tick('01:00');
    expect(await problems(sound)).toEqual([]);
  });

  test('is forgotten once another checkout has taken its place', async () => {
    const {
      checkouts: [broken, sound],
    } = await deployed(OLD, OLD);
    await broken.write(TYPO).tick('01:00');
    await sound.tick('01:01');
    expect(await problems(sound)).toEqual(['broken']);
    await sound.tick('01:05');
    expect(await problems(sound)).toEqual([]);
  });
});
