import type { RunContext } from '../../app/context.ts';
import type { Project } from '../../app/project/project.ts';
import { nameToConfirm } from '../../app/project/protected.ts';
import { Failure, UsageError } from '../../diagnostics/failure.ts';
import type { Graph } from '../../manifest/graph.ts';
import type { Action, Note, Preview, Refused } from '../data/actions.ts';
import { fingerprintOf } from './fingerprint.ts';
import { notesOf, refusalOf } from './refusal.ts';
import { choicesOf } from './selection.ts';
import { useCaseOf } from './use-cases.ts';

/** `onError` is told of a failure whose details are kept from the page. */
export async function previewOf(
  action: Action,
  project: Project,
  graph: Graph | undefined,
  onError: (cause: unknown) => void,
): Promise<Preview | Refused> {
  const { hideEnv } = project;
  const notes: Note[] = [];
  const context: RunContext = { emit: (event) => notes.push(...notesOf(event, hideEnv)) };
  const choices = graph ? await choicesOf(project, graph, action).catch(noneIfFailure) : [];
  try {
    const proposal = await useCaseOf(action, graph, project, context).propose();
    if (proposal.graph && proposal.transforms.length === 0) throw nothingToExecute(action, notes);
    return {
      title: proposal.title,
      transforms: proposal.transforms.map(({ id, detail }) => ({ id, detail: detail && hideEnv(detail) })),
      dates: proposal.dates,
      notes,
      choices,
      protectedTarget: nameToConfirm(proposal.setup),
      fingerprint: fingerprintOf(action, proposal),
    };
  } catch (cause) {
    if (!(cause instanceof UsageError)) onError(cause);
    return { refusal: { ...refusalOf(cause, hideEnv), choices } };
  }
}

/** The use case meets the same failure, and that is the one to report. */
function noneIfFailure(cause: unknown): string[] {
  if (cause instanceof Failure) return [];
  throw cause;
}

/** The notes say why, as for a command that an environment leaves out, or a transform that is in doubt. */
function nothingToExecute(action: Action, notes: Note[]): UsageError {
  const said = notes.flatMap(({ message, help }) => (help ? [`Note that ${message}.`, help] : [message]));
  if (action.kind !== 'retry')
    return new UsageError('nothing is left to run', said.join(' ') || 'Leave fewer out.');
  const help = ['To repeat a transform all the same, select it.', ...said].join(' ');
  return new UsageError(`there is nothing to retry in run ${action.run}`, help);
}
