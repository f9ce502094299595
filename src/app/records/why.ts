import { historyOf } from '../../audit/queries/history/history.ts';
import type { KnownCauses } from '../../explain/causes.ts';
import { commandWords } from '../../explain/remedies.ts';
import { explain } from '../../explain/why.ts';
import type { Unit } from '../../manifest/graph.ts';
import type { RunContext } from '../context.ts';
import { iso } from '../json.ts';
import { loadOrLastGood } from '../project/last-good.ts';
import type { Project } from '../project/project.ts';
import { readRecords } from '../runtime.ts';
import { type View, viewOf } from './view.ts';

const BRIEF = { steps: 4, runs: 10 };

/** Why a transform or group did or did not run, and when it runs next. */
export async function why(project: Project, request: { name: string }, context: RunContext) {
  const deployed = loadOrLastGood(project, context);
  const setup = deployed.graph.manifest;
  const unit = deployed.graph.unit(request.name);
  const explanation = await readRecords(project, { setup, context }, async (reader) => {
    const { timetable, now } = await viewOf(deployed, reader, project.now());
    return explain(reader, timetable, unit, now);
  });
  const { steps, notes, remedies, nextRun } = explanation;
  return {
    id: unit.name,
    kind: unit.kind,
    status: steps[0]?.status ?? null,
    steps: steps.map(({ unit: { kind, name }, run, status, at, because, place, reason }) => {
      const output = reason?.output && { output: reason.output };
      return { id: name, kind, run, status, at: iso(at), reason: because ?? '', ...place, ...output };
    }),
    notes,
    remedies: remedies.map(({ advice, commands }) => {
      return { advice, commands: commands.map((command) => project.command(commandWords(command))) };
    }),
    next_run: iso(nextRun),
    details: { ...explanation, timezone: setup.timezone },
  };
}

/** For the page: the same explanation cut short, and the latest runs. */
export async function whyInBrief({ reader, timetable, now }: View, unit: Unit, known: KnownCauses) {
  const explanation = await explain(reader, timetable, unit, now, { mostSteps: BRIEF.steps, known });
  return { ...explanation, history: reader ? await historyOf(reader, unit, BRIEF.runs) : [] };
}
