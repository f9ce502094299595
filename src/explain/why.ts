import { findRun, historyOf } from '../audit/queries/history/history.ts';
import { lastRunOf } from '../audit/queries/history/last-runs.ts';
import { liveRunOf } from '../audit/queries/history/results.ts';
import { type Decision, decisionsOf } from '../audit/queries/runs/gates.ts';
import { pauses } from '../audit/queries/scheduling/interventions.ts';
import { missedTicks } from '../audit/queries/scheduling/ticks.ts';
import type { Run, UnitRun } from '../audit/schema/records.ts';
import type { Reader } from '../audit/store.ts';
import type { Place } from '../diagnostics/diagnostic.ts';
import { listed, plural } from '../diagnostics/words.ts';
import { isLive, type Status } from '../gates/outcome.ts';
import { placeOf, type Reason } from '../gates/reason.ts';
import { describeUnit, type Graph, type Node, reach, type Unit, unitKey } from '../manifest/graph.ts';
import { describeInterval } from '../schedule/interval.ts';
import { formatInstant } from '../schedule/time.ts';
import type { Timetable } from '../schedule/timetable.ts';
import { causesOf, type KnownCauses } from './causes.ts';
import { isEditedSince } from './edits.ts';
import { causeOfOverdue, overdueTicks } from './overdue.ts';
import { unfinishedRuns } from './problems.ts';
import { describeEvidence, describeReason, endedAs } from './reasons.ts';
import { type Remedy, remediesFor, runWithUpstream } from './remedies.ts';

export interface Step {
  unit: Unit;
  run: number;
  status: Status;
  at: number;
  /** Such as "run_1st.orders was skipped in run 3 (Mon 2026-01-05 04:00)". */
  summary: string;
  reason: Reason | undefined;
  because: string | undefined;
  /** The line of SQL or YAML behind it. */
  place: Place | undefined;
  /** The SQL that failed has changed since, so `place` may now be another line. */
  isEdited: boolean;
}

export interface Explanation {
  unit: Unit;
  /** From its last run back to the first cause. Empty if it has never been in a run. */
  steps: Step[];
  /** How many are missing before the last, to keep to `mostSteps`. */
  stepsLeftOut: number;
  /** What else bears on its running: pauses, waits, and ticks that were missed or are overdue. */
  notes: string[];
  remedies: Remedy[];
  nextRun: number | undefined;
}

const MISSES_CONSIDERED = 100;

/** Why a transform or group did or did not run. Without a reader, there is no history yet. */
export async function explain(
  reader: Reader | undefined,
  timetable: Timetable,
  unit: Unit,
  now: number,
  { mostSteps = Infinity, known }: { mostSteps?: number; known?: KnownCauses } = {},
): Promise<Explanation> {
  const { graph } = timetable;
  const nodes = graph.nodesOf(unit);
  const nextRun = timetable.nextRun(nodes, now);
  const explanation: Explanation = { unit, steps: [], stepsLeftOut: 0, notes: [], remedies: [], nextRun };
  const last = reader && (await lastRunOf(reader, unit));
  if (reader && last) {
    const runs = new Map<number, Run | undefined>();
    const causes = await causesOf(reader, last, known);
    for (const run of new Set(causes.map((cause) => cause.run))) runs.set(run, await findRun(reader, run));
    const shown = causes.filter((_, index) => index < mostSteps - 1 || index === causes.length - 1);
    explanation.steps = shown.map((cause) => stepOf(cause, runs.get(cause.run), graph));
    explanation.stepsLeftOut = causes.length - shown.length;
    explanation.remedies = remediesFor(causes, runs);
    const mayBeCutOff = isLive(last.status) || last.status === 'cancelled';
    const cutOff = mayBeCutOff ? await cutOffRuns(reader, timetable, nodes, now) : [];
    explanation.notes.push(...cutOff);
    const decisions = await decisionsOn(reader, last);
    if (isLive(last.status) && cutOff.length === 0)
      explanation.notes.push(...(await waitsOf(reader, last, nodes, decisions.at(-1))));
    explanation.notes.push(...sourcesSeen(last.run, causes, decisions, graph.manifest.timezone));
  } else {
    const [backfill] = reader ? await historyOf(reader, unit, 1) : [];
    if (backfill)
      explanation.notes.push(
        `Backfills do not count: in the latest, run ${backfill.run}, it ${endedAs(backfill.status)}.`,
      );
    explanation.remedies.push(runWithUpstream(unit));
  }
  await explainPauses(reader, timetable, nodes, explanation);
  if (reader)
    explanation.notes.push(
      ...(await lostTicks(reader, timetable, nodes, explanation.steps[0]?.at ?? 0, now)),
    );
  return explanation;
}

function stepOf(unitRun: UnitRun, run: Run | undefined, graph: Graph): Step {
  const { timezone: timeZone, transforms } = graph.manifest;
  const { kind, name, status, reason } = unitRun;
  const at = run?.tick_at ?? unitRun.finishedAt ?? unitRun.queuedAt;
  const covered = unitRun.interval
    ? `; its interval was ${describeInterval(unitRun.interval, timeZone)}`
    : '';
  const rows = status === 'success' && unitRun.rows !== null ? `, with ${plural(unitRun.rows, 'row')}` : '';
  return {
    unit: { kind, name },
    run: unitRun.run,
    status,
    at,
    summary: `${describeUnit(unitRun)} ${endedAs(status)} in run ${unitRun.run} (${formatInstant(at, timeZone)})${rows}${covered}`,
    reason,
    because: reason && describeReason(reason, timeZone),
    place: reason && placeOf(reason),
    isEdited: kind === 'transform' && isEditedSince(reason, transforms[name]),
  };
}

async function cutOffRuns(
  reader: Reader,
  timetable: Timetable,
  nodes: Node[],
  now: number,
): Promise<string[]> {
  const ids = new Set(nodes.map(({ id }) => id));
  return (await unfinishedRuns(reader, timetable, now))
    .filter(({ shares }) => shares.some(({ name }) => ids.has(name)))
    .map(({ message }) => `${message.replace(/^run/, 'Run')}.`);
}

/** What its own gates and those of its group decided. */
async function decisionsOn(reader: Reader, { run, group, name }: UnitRun): Promise<Decision[]> {
  const decisions = await decisionsOf(reader, run);
  return decisions.filter(({ owner }) => owner.name === (owner.kind === 'group' ? group : name));
}

/** The last look at each source, unless the reason for a skip says the same. */
function sourcesSeen(run: number, causes: UnitRun[], decisions: Decision[], timeZone: string): string[] {
  const looks = decisions.filter(({ evidence }) => evidence.source);
  const latest = new Map(looks.map((decision) => [unitKey(decision.evidence.upstream), decision]));
  for (const { reason } of causes.filter((cause) => cause.run === run)) {
    if (reason?.kind === 'gate') latest.delete(unitKey(reason.evidence.upstream));
  }
  return [...latest.values()].map(({ evidence }) => {
    return `In run ${run} its gate looked at ${describeUnit(evidence.upstream)}: ${describeEvidence(evidence, timeZone)}.`;
  });
}

async function waitsOf(
  reader: Reader,
  live: UnitRun,
  nodes: Node[],
  gate: Decision | undefined,
): Promise<string[]> {
  if (gate?.verdict === 'held') {
    const { upstream, run } = gate.evidence;
    const event = upstream.kind === 'source' ? 'have new rows' : `end in run ${run}`;
    return [`Its gate is waiting for ${describeUnit(upstream)} to ${event}.`];
  }
  const [node] = nodes;
  if (!node || live.kind === 'group' || live.status === 'running') return [];
  const awaited: string[] = [];
  for (const { from } of node.upstream) {
    const upstream = await liveRunOf(reader, { kind: 'transform', name: from.id }, 0);
    if (upstream) awaited.push(`${from.id} (run ${upstream.run})`);
  }
  return [
    `It is waiting for ${awaited.length > 0 ? listed(awaited) : 'its turn, a connection or a table that another run is writing'}.`,
  ];
}

/** Names each pause on these transforms, and those upstream if no tick reaches them. */
async function explainPauses(
  reader: Reader | undefined,
  timetable: Timetable,
  nodes: Node[],
  explanation: Explanation,
): Promise<void> {
  const { graph } = timetable;
  const byCommand = reader ? await pauses(reader) : new Map<string, never>();
  const candidates = explanation.nextRun === undefined ? [...reach(nodes, 'upstream')] : nodes;
  const units = new Map<string, [Unit, boolean | undefined]>();
  for (const { id, transform } of candidates.filter((node) => timetable.isPaused(node))) {
    units.set(`transform:${id}`, [{ kind: 'transform', name: id }, transform.paused]);
    units.set(`group:${transform.group}`, [
      { kind: 'group', name: transform.group },
      graph.groups.get(transform.group)?.paused,
    ]);
  }
  for (const [key, [unit, inYaml]] of units) {
    const pause = byCommand.get(key);
    if (inYaml) explanation.notes.push(`${describeUnit(unit)} is paused by \`paused: true\` in its YAML.`);
    if (!pause) continue;
    const since = formatInstant(pause.paused_at, graph.manifest.timezone);
    explanation.notes.push(
      `${describeUnit(unit)} is paused since ${since}${pause.note ? `: ${pause.note}` : '.'}`,
    );
    explanation.remedies.push({ advice: 'To lift the pause', commands: [{ name: 'resume', unit }] });
  }
}

/** Ticks since the last run that would have led to these transforms, and did not run. */
async function lostTicks(
  reader: Reader,
  timetable: Timetable,
  nodes: Node[],
  since: number,
  now: number,
): Promise<string[]> {
  const when = (instant: number) => formatInstant(instant, timetable.graph.manifest.timezone);
  const allMissed = (await missedTicks(reader, MISSES_CONSIDERED)).filter(({ last }) => last > since);
  const allOverdue = await overdueTicks(reader, timetable, now);
  if (allMissed.length === 0 && allOverdue.length === 0) return [];
  const reaching = new Set([...timetable.triggersReaching(nodes)].map(({ key }) => key));
  for (const { id } of nodes) reaching.add(`transform:${id}`);
  const missed = allMissed
    .filter(({ owner }) => reaching.has(unitKey(owner)))
    .map(
      ({ owner, count, last }) =>
        `The schedule of ${describeUnit(owner)} missed ${plural(count, 'tick')}, up to ${when(last)}.`,
    );
  const overdue = allOverdue
    .filter(({ owner }) => reaching.has(unitKey(owner)))
    .map(
      (tick) =>
        `The tick of ${describeUnit(tick.owner)} at ${when(tick.at)} is overdue: ${causeOfOverdue(tick)}.`,
    );
  return [...missed, ...overdue];
}
