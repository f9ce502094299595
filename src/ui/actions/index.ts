import { Interrupted, type Message, type Progress, type RunContext } from '../../app/context.ts';
import { type Host, Project } from '../../app/project/project.ts';
import { nameToConfirm } from '../../app/project/protected.ts';
import type { Snapshot } from '../../app/project/snapshots.ts';
import type { Proposal } from '../../app/proposal.ts';
import { reserveThreads } from '../../app/runtime.ts';
import { SharedRuntimes } from '../../app/shared-runtimes.ts';
import { Failure, Unavailable, UsageError } from '../../diagnostics/failure.ts';
import type {
  Action,
  ActionsData,
  Note,
  Preview,
  PreviewRequest,
  Refused,
  Started,
  StartedAction,
  StartRequest,
} from '../data/actions.ts';
import { fingerprintOf } from './fingerprint.ts';
import { ActionRefused, failureNote, refusalOf, shownNote } from './refusal.ts';
import { choicesOf } from './selection.ts';
import { useCaseOf } from './use-cases.ts';

export const NO_ACTIONS: ActionsData = { enabled: false, started: [] };

/** Besides those that are live. */
const MOST_LISTED = 20;

/** Previews and starts what the page asks for. What it has started goes on whatever becomes of the request. */
export class Actions {
  /** Changes when `data` does. */
  version = 0;
  readonly #project: Project;
  readonly #snapshot: () => Snapshot;
  readonly #context: RunContext;
  readonly #onError: (cause: unknown) => void;
  readonly #runtimes = new SharedRuntimes();
  /** By `requestId`, unless it was refused. */
  readonly #answers = new Map<string, { fingerprint: string; answer: Promise<Started | Refused> }>();
  readonly #underWay = new Set<Promise<unknown>>();
  #started: StartedAction[] = [];

  /** The context's signals stop the runs, and it is told of their progress. */
  constructor(
    project: Project,
    snapshot: () => Snapshot,
    context: RunContext,
    onError: (cause: unknown) => void,
  ) {
    this.#project = project;
    this.#snapshot = snapshot;
    // Its signals are asked for now, so that none is missed.
    this.#context = { ...context };
    this.#onError = onError;
    reserveThreads(project, (this.#graph()?.manifest ?? project.settings())?.target.connections);
  }

  data(): ActionsData {
    const graph = this.#graph();
    return { enabled: true, protectedTarget: graph && nameToConfirm(graph.manifest), started: this.#started };
  }

  async preview({ action }: PreviewRequest): Promise<Preview | Refused> {
    const project = this.#projectFor({});
    const notes: Note[] = [];
    const context: RunContext = { emit: (event) => notes.push(...notesOf(event, project)) };
    try {
      const proposal = await useCaseOf(action, this.#graph(), project, context).propose();
      if (proposal.graph && proposal.transforms.length === 0) throw nothingToExecute(action, notes);
      return {
        title: proposal.title,
        transforms: proposal.transforms.map(({ id, detail }) => ({
          id,
          detail: detail && project.hideEnv(detail),
        })),
        dates: proposal.dates,
        notes,
        choices: await this.#choices(action),
        protectedTarget: nameToConfirm(proposal.setup),
        fingerprint: fingerprintOf(action, proposal),
      };
    } catch (cause) {
      if (!(cause instanceof UsageError)) this.#onError(cause);
      return { refusal: { ...refusalOf(cause, project.hideEnv), choices: await this.#choices(action) } };
    }
  }

  start(request: StartRequest): Promise<Started | Refused> {
    const { requestId, fingerprint } = request;
    const earlier = this.#answers.get(requestId);
    if (earlier?.fingerprint === fingerprint) return earlier.answer;
    if (earlier)
      throw new ActionRefused(
        'changed',
        'that request has started something else already',
        'Preview it again.',
      );
    const answer = new Promise<Started | Refused>((resolve) => {
      const work = this.#perform(request, resolve).finally(() => this.#underWay.delete(work));
      this.#underWay.add(work);
    });
    this.#answers.set(requestId, { fingerprint, answer });
    void answer.then((given) => 'refusal' in given && this.#answers.delete(requestId));
    return answer;
  }

  async ended(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  /** Calls `answer` once a run is recorded, or else at the end. It never throws. */
  async #perform(request: StartRequest, answer: (given: Started | Refused) => void): Promise<void> {
    const { action, requestId: id, who } = request;
    const project = this.#projectFor({ actor: `${who} via the page`, ask: async () => request.target ?? '' });
    const record: StartedAction = {
      id,
      title: action.kind,
      who,
      at: project.now(),
      runs: [],
      planned: 1,
      isLive: true,
      notes: [],
    };
    const { signal, drain, emit } = this.#context;
    const log = (outcome: string) =>
      emit({ type: 'note', message: `${who} asked on the page: ${record.title}. ${outcome}` });
    const accept = (started: Omit<Started, 'notes'>) => {
      log(started.message);
      answer({ ...started, notes: [...record.notes] });
    };
    const approve = (proposal: Proposal) => {
      if (fingerprintOf(action, proposal) !== request.fingerprint) throw changed();
      record.title = proposal.title;
      record.planned = proposal.dates?.length ?? 1;
    };
    const follow = (event: Message | Progress) => {
      if (event.type === 'runtime' && event.event.type === 'run-started') {
        const run = event.event.run.id;
        if (record.runs.push(run) === 1) {
          this.#list(record);
          accept({ run, message: `${action.kind === 'retry' ? 'Reopened' : 'Started'} run ${run}.` });
        }
      }
      record.notes.push(...notesOf(event, project));
      // Runs overlap here, so each line names its run, as a scheduler's does. The server has printed the diagnostics.
      if (event.type === 'runtime') emit({ ...event, unattended: true });
      else if (event.type !== 'diagnostics') emit(event);
    };
    try {
      const context = { signal, drain, approve, emit: follow };
      const done = await useCaseOf(action, this.#graph(), project, context).perform(request.reason);
      if (done) accept(done);
      else if (record.runs.length === 0) throw changed();
    } catch (cause) {
      const refusal = refusalOf(cause, project.hideEnv);
      const hasStarted = record.runs.length > 0;
      log(`${hasStarted ? 'It broke off' : 'Refused'}: ${refusal.message}`);
      if (!(cause instanceof UsageError || cause instanceof Interrupted)) this.#onError(cause);
      if (hasStarted) record.failure = failureNote(cause, project.hideEnv);
      else answer({ refusal });
    } finally {
      record.isLive = false;
      this.version += 1;
    }
  }

  #list(record: StartedAction): void {
    this.#started = [record, ...this.#started].filter(({ isLive }, index) => isLive || index < MOST_LISTED);
    this.version += 1;
  }

  #graph() {
    return this.#snapshot().deployed?.graph;
  }

  /** The project as one person's command would see it. */
  #projectFor(person: Pick<Host, 'actor' | 'ask'>): Project {
    const { host, options, envValues } = this.#project;
    const project = new Project({ ...host, ...person, runtimes: this.#runtimes }, options);
    for (const value of envValues) project.envValues.add(value);
    return project;
  }

  /** None if they cannot be known, for a reason that the preview's refusal gives. */
  async #choices(action: Action): Promise<string[]> {
    const graph = this.#graph();
    try {
      return graph ? await choicesOf(this.#project, graph, action) : [];
    } catch (cause) {
      if (cause instanceof Failure) return [];
      throw cause;
    }
  }
}

function notesOf(event: Message | Progress, { hideEnv }: Project): Note[] {
  if (event.type === 'warning' && event.cause instanceof Unavailable)
    return [failureNote(event.cause, hideEnv)];
  return event.type === 'warning' || event.type === 'note' ? [shownNote(event, hideEnv)] : [];
}

function nothingToExecute(action: Action, notes: Note[]): UsageError {
  const said = notes.flatMap(({ message, help }) => (help ? [`Note that ${message}.`, help] : [message]));
  if (action.kind !== 'retry')
    return new UsageError('nothing is selected', said.join(' ') || 'Leave fewer out.');
  const help = ['To repeat a transform all the same, select it.', ...said].join(' ');
  return new UsageError(`there is nothing to retry in run ${action.run}`, help);
}

function changed(): ActionRefused {
  const message = 'the project or its records have changed since the preview, so nothing was started';
  return new ActionRefused('changed', message, 'Look at the new preview.');
}
