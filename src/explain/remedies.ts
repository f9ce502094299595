import type { Run, UnitRun } from '../audit/schema/records.ts';
import { isLive } from '../gates/outcome.ts';
import { describeUnit, type Unit, unitKey } from '../manifest/graph.ts';
import { nameWord } from '../manifest/names.ts';

export interface Remedy {
  advice: string;
  commands: RemedyCommand[];
}

/** As data, so that the page can also offer it as a button. */
export type RemedyCommand =
  | { name: 'run'; unit: Unit; withUpstream?: true }
  | { name: 'retry'; run: number; only?: Unit; gates?: 'off' }
  | { name: 'resume'; unit: Unit }
  | { name: 'confirm' };

/** Without the leading `etlcraft`. */
export function commandWords(command: RemedyCommand): string {
  switch (command.name) {
    case 'run':
      return `run -s ${selector(command.unit, command.withUpstream ? '+' : '')}`;
    case 'retry': {
      const only = command.only ? ` -s ${selector(command.only)}` : '';
      const gates = command.gates ? ` --gates ${command.gates}` : '';
      return `retry ${command.run}${only}${gates}`;
    }
    case 'resume':
      return `resume ${selector(command.unit)}`;
    case 'confirm':
      return 'confirm';
  }
}

export function runWithUpstream(unit: Unit): Remedy {
  return {
    advice: 'To run it now, with what it needs',
    commands: [{ name: 'run', unit, withUpstream: true }],
  };
}

export function selector(unit: Unit, prefix = ''): string {
  return nameWord(unit.kind === 'group' ? unitKey(unit) : unit.name, prefix);
}

/** `steps` go from the unit asked about back to the first cause. */
export function remediesFor(steps: UnitRun[], runs: Map<number, Run | undefined>): Remedy[] {
  const [own] = steps;
  const first = steps.at(-1);
  if (!own || !first || own.status === 'success' || isLive(own.status)) return [];
  const again = (step: UnitRun): RemedyCommand =>
    runs.get(step.run)?.kind === 'mark' ? { name: 'run', unit: step } : { name: 'retry', run: step.run };
  const causeFirst = steps
    .filter(({ status }) => status !== 'success')
    .map(again)
    .reverse();
  const retries = [...new Map(causeFirst.map((command) => [commandWords(command), command])).values()];
  const remedies = [firstRemedy(first, own, retries)].flatMap((remedy) => remedy ?? []);
  const gate = steps.find(({ reason }) => reason?.kind === 'gate');
  if (gate)
    remedies.push({
      advice: 'To run it without the gate',
      commands: [{ name: 'retry', run: gate.run, gates: 'off' }],
    });
  return remedies;
}

function firstRemedy(first: UnitRun, own: UnitRun, retries: RemedyCommand[]): Remedy | undefined {
  const { reason } = first;
  if (first.status === 'success')
    return { advice: `${describeUnit(first)} has been repaired since. To catch up`, commands: retries };
  switch (reason?.kind) {
    case 'held':
      return runWithUpstream(own);
    case 'gate': {
      const { upstream } = reason.evidence;
      if (upstream.kind === 'source')
        return { advice: `Once ${upstream.name} has new rows`, commands: retries };
      return {
        advice: 'To give the gate a new run',
        commands: [{ name: 'run', unit: upstream }, ...retries],
      };
    }
    case 'link':
      // A link that waits for a failure or for new data is doing its job.
      if (reason.found !== 'never-ran' || reason.type === 'failure') return undefined;
      return {
        advice: 'To build what it needs',
        commands: [
          { name: 'run', unit: { kind: 'transform', name: reason.upstream }, withUpstream: true },
          ...retries,
        ],
      };
    case 'in-doubt':
      return {
        advice: `Look at the tables of ${first.name}. If it is safe to repeat`,
        commands: [{ name: 'retry', run: first.run, only: first }, ...retries],
      };
    case 'history-gap':
      return {
        advice: `Look at the tables of ${first.name}. To let appends go on; and then, only if they lack this tick's rows`,
        commands: [{ name: 'confirm' }, ...retries],
      };
    case 'error':
    case 'tests':
    case 'timeout':
      return { advice: `Mend ${first.name}, then`, commands: retries };
    default:
      return { advice: 'To go on', commands: retries };
  }
}
