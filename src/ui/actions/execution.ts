import { Interrupted, type Message, type Progress, type RunContext } from '../../app/context.ts';
import type { Project } from '../../app/project/project.ts';
import type { Proposal } from '../../app/proposal.ts';
import { UsageError } from '../../diagnostics/failure.ts';
import type { Graph } from '../../manifest/graph.ts';
import type { Refused, Started, StartedAction, StartRequest } from '../data/actions.ts';
import { fingerprintOf } from './fingerprint.ts';
import { ActionRefused, failureNote, notesOf, refusalOf } from './refusal.ts';
import { useCaseOf } from './use-cases.ts';

export interface Terminal {
  /** Its signals stop the runs, and it is told of their progress. */
  context: RunContext;
  /** Is told of a failure whose details are kept from the page. */
  onError(cause: unknown): void;
}

/** One confirmed action, from its start to its end. It goes on whatever becomes of the request. */
export class ActionExecution {
  readonly request: StartRequest;
  readonly record: StartedAction;
  /** Comes once a run is recorded, or else at the end. */
  readonly answer: Promise<Started | Refused>;
  /** Never rejects. */
  readonly ended: Promise<void>;
  readonly #project: Project;
  readonly #terminal: Terminal;
  #giveAnswer: (answer: Started | Refused) => void = () => {};

  constructor(request: StartRequest, project: Project, graph: Graph | undefined, terminal: Terminal) {
    const { requestId: id, action, who } = request;
    this.request = request;
    this.record = {
      id,
      title: action.kind,
      who,
      at: project.now(),
      runs: [],
      planned: 1,
      isLive: true,
      notes: [],
    };
    this.#project = project;
    this.#terminal = terminal;
    this.answer = new Promise((resolve) => {
      this.#giveAnswer = resolve;
    });
    this.ended = this.#perform(graph)
      .catch((cause: unknown) => this.#fail(cause))
      .finally(() => {
        this.record.isLive = false;
      });
  }

  async #perform(graph: Graph | undefined): Promise<void> {
    const context: RunContext = {
      ...this.#terminal.context,
      approve: (proposal) => this.#approve(proposal),
      emit: (event) => this.#follow(event),
    };
    const { action, reason } = this.request;
    const done = await useCaseOf(action, graph, this.#project, context).perform(reason);
    if (done) this.#accept(done);
    // Its preview had something to execute.
    else if (this.record.runs.length === 0) throw changed();
  }

  #approve(proposal: Proposal): void {
    if (fingerprintOf(this.request.action, proposal) !== this.request.fingerprint) throw changed();
    this.record.title = proposal.title;
    this.record.planned = proposal.dates?.length ?? 1;
  }

  #follow(event: Message | Progress): void {
    const { runs, notes } = this.record;
    const { emit } = this.#terminal.context;
    if (event.type !== 'runtime') {
      notes.push(...notesOf(event, this.#project.hideEnv));
      // The server printed those when the files changed.
      if (event.type !== 'diagnostics') emit(event);
      return;
    }
    if (event.event.type === 'run-started') {
      const { id, reopenings } = event.event.run;
      runs.push(id);
      if (runs.length === 1)
        this.#accept({ run: id, message: `${reopenings > 0 ? 'Reopened' : 'Started'} run ${id}.` });
    }
    // Runs overlap here, so each line must name its run, as a scheduler's does.
    emit({ ...event, unattended: true });
  }

  #accept(started: Omit<Started, 'notes'>): void {
    this.#log(started.message);
    this.#giveAnswer({ ...started, notes: [...this.record.notes] });
  }

  #fail(cause: unknown): void {
    const { hideEnv } = this.#project;
    const note = failureNote(cause, hideEnv);
    const hasStarted = this.record.runs.length > 0;
    this.#log(`${hasStarted ? 'It broke off' : 'Refused'}: ${note.message}`);
    if (!(cause instanceof UsageError || cause instanceof Interrupted)) this.#terminal.onError(cause);
    if (hasStarted) this.record.failure = note;
    else this.#giveAnswer({ refusal: refusalOf(cause, hideEnv) });
  }

  #log(outcome: string): void {
    const { who, title } = this.record;
    this.#terminal.context.emit({ type: 'note', message: `${who} asked on the page: ${title}. ${outcome}` });
  }
}

function changed(): ActionRefused {
  const message = 'the project or its records have changed since the preview, so nothing was started';
  return new ActionRefused('changed', message, 'Look at the new preview.');
}
