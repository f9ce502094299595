import type { RunContext } from '../../app/context.ts';
import type { Project } from '../../app/project/project.ts';
import type { Proposal } from '../../app/proposal.ts';
import { backfill, proposeBackfill } from '../../app/running/backfill.ts';
import { proposeRetry, retry } from '../../app/running/retry.ts';
import { proposeRun, run } from '../../app/running/run.ts';
import {
  cancel,
  pause,
  proposeCancel,
  proposePause,
  proposeResume,
  resume,
} from '../../app/scheduling/interventions.ts';
import {
  describeCancel,
  describePause,
  describeResume,
  warnOfRestOfBackfill,
  warnOfStillPaused,
} from '../../app/text/interventions.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import type { Graph } from '../../manifest/graph.ts';
import type { Action, Started } from '../data/actions.ts';
import { selectionOf, selectorOf, selectorsOf } from './selection.ts';

interface UseCase {
  propose(): Promise<Proposal>;
  /** What executes transforms gives nothing, since it is answered when its run starts. */
  perform(reason: string | undefined): Promise<Omit<Started, 'notes'> | undefined>;
}

/** Translates an action for the use case of its command. `graph` is the one that the page shows. */
export function useCaseOf(
  action: Action,
  graph: Graph | undefined,
  project: Project,
  context: RunContext,
): UseCase {
  switch (action.kind) {
    case 'run': {
      const { date, fullRefresh, gates } = action;
      const request = { ...selectionOf(graph, action), date, fullRefresh, gates };
      return {
        propose: () => proposeRun(project, request, context),
        perform: () => run(project, request, context).then(() => undefined),
      };
    }
    case 'backfill': {
      const { from, to, step, allowAppend } = action;
      const request = { ...selectionOf(graph, action), from, to, step, allowAppend };
      return {
        propose: () => proposeBackfill(project, request, context),
        perform: () => backfill(project, request, context).then(() => undefined),
      };
    }
    case 'retry': {
      if (action.select?.length === 0) throw new UsageError('nothing is selected', 'Select what to repeat.');
      const selection = {
        select: selectorsOf(graph, action.select),
        exclude: selectorsOf(graph, action.exclude),
      };
      const request = { ...selection, run: action.run, fullRefresh: action.fullRefresh, gates: action.gates };
      return {
        propose: () => proposeRetry(project, request, context),
        async perform() {
          const { run_date, details } = await retry(project, request, context);
          warnOfRestOfBackfill(project, run_date, details.restOfBackfill, context);
          return undefined;
        },
      };
    }
    case 'cancel':
      return {
        propose: () => proposeCancel(project, { run: action.run }, context),
        async perform(reason) {
          const { details } = await cancel(project, { run: action.run, reason }, context);
          return { run: action.run, message: describeCancel(details) };
        },
      };
    case 'pause': {
      const names = [selectorOf(graph, action.subject)];
      return {
        propose: () => proposePause(project, { names }, context),
        async perform(reason) {
          const { details } = await pause(project, { names, reason }, context);
          return { message: details.map(describePause).join(' ') };
        },
      };
    }
    case 'resume': {
      const names = [selectorOf(graph, action.subject)];
      return {
        propose: () => proposeResume(project, { names }, context),
        async perform(reason) {
          const { details, still_paused } = await resume(project, { names, reason }, context);
          warnOfStillPaused(project, still_paused, context);
          return { message: details.map(describeResume).join(' ') };
        },
      };
    }
  }
}
