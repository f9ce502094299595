import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Store } from '../../src/audit/store.ts';
import { sharedStore } from '../support/checkouts.ts';
import { gaugesOf, resourcesOf } from '../support/metrics.ts';
import { keepWarehousesOpen } from '../support/open-warehouses.ts';

keepWarehousesOpen();

// The oracle knows only what each checkout held when it called `tick`, and works out the ticks by arithmetic.
// For a long search: HISTORIES=300 SEED=2 npx vitest run test/store/tick-histories.test.ts

const { HISTORIES = 6, SEED = 1 } = process.env;
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const OFFSETS = { UTC: 0, 'Asia/Tokyo': 9 * HOUR, 'Asia/Kolkata': 5.5 * HOUR };
const GROUPS = ['a', 'b', 'c'];

const hours = fc.uniqueArray(fc.constantFrom(1, 4, 5, 13, 23), { minLength: 1, maxLength: 3 });
const catchUp = fc.constantFrom('merge', 'each', 'none');
const EDITS =
  'add remove rename retime grow shrink renameTransform pauseInYaml break zone rollBack typo'.split(' ');
const step = fc.record({
  minutes: fc.constantFrom(0, 1, 20, 60, 60, 180, 240, 600, 1440, 3600),
  who: fc.nat(1),
  action: fc.constantFrom(...EDITS, 'pause', 'pause', ...EDITS.map(() => 'nothing')),
  group: fc.constantFrom(...GROUPS),
  hours,
  catchUp,
  zone: fc.constantFrom(...Object.keys(OFFSETS)),
  looks: fc.constantFrom(true, true, true, false),
});

/** Changes a version in place. `fresh` is a name that no transform has had. */
function edit(version, { action, group: name, hours, catchUp, zone }, fresh) {
  const { groups } = version;
  const group = groups[name];
  const free = GROUPS.find((other) => !groups[other]);
  if (action === 'zone') version.timezone = zone;
  if (action === 'add') groups[name] ??= { hours, catchUp, transforms: [fresh] };
  if (!group) return;
  if (action === 'rename' && free) groups[free] = group;
  if ((action === 'rename' && free) || (action === 'remove' && Object.keys(groups).length > 1))
    delete groups[name];
  if (action === 'retime') Object.assign(group, { hours, catchUp });
  if (action === 'grow' || action === 'renameTransform') group.transforms.push(fresh);
  if (['shrink', 'renameTransform'].includes(action) && group.transforms.length > 1) group.transforms.shift();
  if (action === 'pauseInYaml') group.paused = !group.paused;
  if (action === 'break') group.isBroken = !group.isBroken;
}

function filesOf({ timezone, groups }) {
  const entries = Object.entries(groups).map(
    ([name, { hours, catchUp, paused = false, isBroken, transforms }]) => {
      const at = hours.toSorted((a, b) => a - b).map((hour) => `${String(hour).padStart(2, '0')}:00`);
      const sql = isBroken ? "select error('broken') as n" : 'select 1 as n';
      const files = Object.fromEntries(transforms.map((transform) => [transform, sql]));
      return [name, { schedule: { at }, catch_up: catchUp, paused, transforms: files }];
    },
  );
  return { timezone, groups: Object.fromEntries(entries) };
}

/** A group's ticks from one instant to another, with both. */
function ticksBetween({ timezone, groups }, name, from, until) {
  const ticks = [];
  for (let day = Math.floor(from / DAY) - 1; day * DAY <= until + DAY; day++)
    ticks.push(...groups[name].hours.map((hour) => day * DAY + hour * HOUR - OFFSETS[timezone]));
  return ticks.filter((tick) => from <= tick && tick <= until);
}

const FIRST = {
  timezone: 'UTC',
  groups: {
    a: { hours: [4], catchUp: 'merge', transforms: ['first'] },
    b: { hours: [4, 13], catchUp: 'each', transforms: ['second'] },
  },
};

class History {
  /** Each call of `tick`: by whom, when, with which version, and the runs that it made. */
  looks = [];
  /** Each pause by command: its group, its time, and how many looks came before it and before its end. */
  pauses = [];

  constructor(store, count) {
    this.store = store;
    this.checkouts = Array.from({ length: count }, () => {
      const project = store.checkout(filesOf(FIRST));
      return { project, resources: resourcesOf(project), versions: [FIRST], hasTypo: false };
    });
  }

  pauseOf(group) {
    return this.pauses.find((pause) => pause.group === group && pause.endsAfter === Infinity);
  }

  async look(checkout) {
    const { json, stderr } = await checkout.project.cli('tick --format json');
    expect(json.error, stderr).toBeUndefined();
    this.looks.push({
      checkout,
      at: this.store.clock.now(),
      version: checkout.versions.at(-1),
      runs: json.runs,
    });
  }

  async take(step, index) {
    const { clock } = this.store;
    const checkout = this.checkouts[step.who % this.checkouts.length];
    const { project, versions } = checkout;
    clock.advance(step.minutes * MINUTE);
    if (step.action === 'typo') {
      // So that the last good version is the same for `tick` and for the page.
      await this.look(checkout);
      checkout.resources.snapshot();
      project.write({ 'transforms/typo/_group.yml': 'schedule: [' });
      checkout.hasTypo = true;
    } else if (step.action === 'pause') {
      if (versions.at(-1).groups[step.group]) await this.togglePause(project, step.group);
    } else if (step.action !== 'nothing') {
      const version = structuredClone(versions.at(step.action === 'rollBack' ? -2 : -1) ?? FIRST);
      edit(version, step, `t${index}`);
      versions.push(version);
      project.deploy(filesOf(version));
      checkout.hasTypo = false;
    }
    if (step.looks) await this.look(checkout);
    else await this.checkStatus(checkout);
  }

  async togglePause(project, group) {
    const pause = this.pauseOf(group);
    expect((await project.cli([pause ? 'resume' : 'pause', `group:${group}`])).status).toBe(0);
    if (pause) pause.endsAfter = this.looks.length;
    else
      this.pauses.push({ group, at: this.store.clock.now(), after: this.looks.length, endsAfter: Infinity });
  }

  /** What a checkout held at a look is due until its next, until a pause, or until it is forgotten. */
  *spans() {
    for (const [index, { checkout, at, version }] of this.looks.entries()) {
      const next = this.looks.findIndex((look, later) => later > index && look.checkout === checkout);
      const between = this.looks.slice(index + 1, next === -1 ? undefined : next);
      const isForgotten = between.length > 0 && between.at(-1).at - at >= 2 * DAY;
      const end = isForgotten ? between[0].at - 1 : next === -1 ? at : this.looks[next].at - 1;
      for (const [group, { paused }] of Object.entries(version.groups)) {
        const pauses = this.pauses.filter((pause) => pause.group === group && pause.endsAfter > index);
        if (paused || pauses.some(({ after }) => after <= index)) continue;
        const until = Math.min(Math.max(at, end), ...pauses.map((pause) => pause.at));
        const isSteady =
          !isForgotten && this.looks[next]?.version === version && !pauses.some(({ after }) => after <= next);
        yield {
          group,
          version,
          ticks: ticksBetween(version, group, at, until),
          othersRuns: isSteady ? between.flatMap(({ runs }) => runs) : [],
        };
      }
    }
  }

  async records() {
    const { setup, clock } = this.store;
    const store = await Store.open('write', setup, { root: '/', env: {}, clock });
    return store.read(({ db }) => db.selectFrom('ticks').selectAll().execute()).finally(() => store.close());
  }

  async checkTicks() {
    const records = await this.records();
    const runs = this.looks.flatMap((look) => look.runs);
    const covering = (unit, tick) =>
      records.filter((row) => row.unit === unit && row.first_at <= tick && tick <= row.last_at);
    const due = new Set();
    for (const { group, version, ticks, othersRuns } of this.spans()) {
      for (const tick of ticks) {
        const label = `${group} at ${new Date(tick).toISOString()}`;
        due.add(label);
        const rows = covering(`group:${group}`, tick);
        expect(rows, `${label} is neither run nor missed`).not.toEqual([]);
        const claims = rows.filter(({ run }) => run !== null);
        expect(claims.length, `${label} has two runs`).toBeLessThan(2);
        for (const claim of claims)
          expect(runs.find(({ run }) => run === claim.run).groups.map(({ id }) => id)).toContain(group);
      }
      // Whoever has run the group, this checkout's transforms are not left out.
      for (const { run, tick_at } of othersRuns) {
        if (!records.some((row) => row.run === run && row.unit === `group:${group}`)) continue;
        const built = runs
          .filter((other) => other.tick_at === tick_at)
          .flatMap(({ transforms }) => transforms.map(({ id }) => id));
        for (const id of version.groups[group].transforms.map((name) => `${group}.${name}`))
          expect(
            built.includes(id) || covering(`transform:${id}`, Date.parse(tick_at)).length > 0,
            `${id} at ${tick_at}`,
          ).toBe(true);
      }
    }
    // With one checkout there is no doubt of what was due, so nothing else may be on record.
    if (this.checkouts.length === 1)
      expect(records.reduce((sum, row) => sum + row.tick_count, 0)).toBe(due.size);
  }

  async checkStatus({ project, resources, versions, hasTypo }) {
    const gauges = await gaugesOf(resources);
    const { status, json } = await project.cli('status --format json');
    const subjects = (kind) =>
      json.problems.filter((problem) => problem.kind === kind).map(({ subject }) => subject);
    expect(status).toBe(json.problems.length > 0 ? 1 : 0);
    for (const kind of ['broken', 'failed', 'unfinished', 'overdue', 'late'])
      expect(gauges[`problems ${kind}`], kind).toBe(subjects(kind).length);
    const missed = (await this.records()).filter(({ run }) => run === null);
    expect(gauges.last_missed_tick_timestamp_seconds * 1000).toBe(
      Math.max(0, ...missed.map((row) => row.last_at)),
    );
    if (hasTypo || this.checkouts.length === 1) expect(subjects('broken')).toHaveLength(hasTypo ? 1 : 0);

    const results = this.looks.flatMap(({ runs }) => runs).flatMap(({ transforms }) => transforms);
    for (const [name, { transforms, paused }] of Object.entries(versions.at(-1).groups)) {
      const ids = paused || this.pauseOf(name) ? [] : transforms.map((transform) => `${name}.${transform}`);
      const failed = ids.filter((id) => results.findLast((result) => result.id === id)?.status === 'failed');
      expect(
        subjects('failed')
          .filter((id) => id.startsWith(`${name}.`))
          .sort(),
      ).toEqual(failed.sort());
      expect(gauges[`group_standing_failures ${name}`]).toBe(failed.length);
      expect(gauges[`group_last_status ${name} failed`]).toBe(failed.length > 0 ? 1 : 0);
    }
    if (this.checkouts.length === 1)
      expect(subjects('overdue').sort()).toEqual(this.overdue(versions.at(-1)));
  }

  /** For one checkout: the groups that have had a tick since its last look, five minutes ago or more. */
  overdue(current) {
    const { at, version } = this.looks.at(-1);
    const wasPaused = (name) =>
      this.pauses.some(({ group, endsAfter }) => group === name && endsAfter >= this.looks.length);
    return Object.keys(version.groups)
      .filter((name) => !version.groups[name].paused && !current.groups[name]?.paused && !wasPaused(name))
      .filter((name) => ticksBetween(version, name, at + 1, this.store.clock.now() - 5 * MINUTE).length > 0)
      .map((name) => `group:${name}`)
      .sort();
  }
}

test.each([1, 2])(
  'with %i checkouts, every tick that was due is run, merged or missed, and `status` and /metrics agree',
  { timeout: Number(HISTORIES) * 30_000 },
  async (count) => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 14, maxLength: 14 }), async (steps) => {
      const history = new History(await sharedStore(), count);
      const allLook = async () => {
        for (const checkout of history.checkouts) await history.look(checkout);
      };
      await allLook();
      for (const [index, step] of steps.entries()) await history.take(step, index);
      await allLook();
      await allLook();
      await history.checkTicks();
      for (const checkout of history.checkouts) await history.checkStatus(checkout);
    });
    await fc.assert(property, {
      seed: Number(SEED),
      numRuns: Number(HISTORIES),
      endOnFailure: true,
      includeErrorInReport: true,
    });
  },
);
