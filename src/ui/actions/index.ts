import { type Host, Project } from '../../app/project/project.ts';
import { nameToConfirm } from '../../app/project/protected.ts';
import type { Snapshot } from '../../app/project/snapshots.ts';
import { reserveThreads } from '../../app/runtime.ts';
import { SharedRuntimes } from '../../app/shared-runtimes.ts';
import type {
  ActionsData,
  Preview,
  PreviewRequest,
  Refused,
  Started,
  StartRequest,
} from '../data/actions.ts';
import { ActionExecution, type Terminal } from './execution.ts';
import { previewOf } from './preview.ts';
import { ActionRefused } from './refusal.ts';

export const NO_ACTIONS: ActionsData = { enabled: false, started: [] };

/** Besides older ones that are live. */
const MOST_LISTED = 20;
/** Of those that have ended, and whose requests may yet be sent again. */
const MOST_REMEMBERED = 1000;

/** Previews and starts what the page asks for, and keeps track of what it has started. */
export class Actions {
  /** Changes when an action starts or ends. In between, its runs change the audit store's version. */
  version = 0;
  readonly #project: Project;
  readonly #snapshot: () => Snapshot;
  readonly #terminal: Terminal;
  readonly #runtimes = new SharedRuntimes();
  /** By `requestId`, oldest first, unless it was refused. */
  readonly #executions = new Map<string, ActionExecution>();

  constructor(project: Project, snapshot: () => Snapshot, { context, onError }: Terminal) {
    this.#project = project;
    this.#snapshot = snapshot;
    // Copying the context asks for its signals now, so that none is missed.
    this.#terminal = { context: { ...context }, onError };
    reserveThreads(project, (this.#graph()?.manifest ?? project.settings())?.target.connections);
  }

  data(): ActionsData {
    const graph = this.#graph();
    const started = [...this.#executions.values()]
      .map(({ record }) => record)
      .filter(({ runs }) => runs.length > 0)
      .reverse()
      .filter(({ isLive }, index) => isLive || index < MOST_LISTED);
    return { enabled: true, protectedTarget: graph && nameToConfirm(graph.manifest), started };
  }

  preview({ action }: PreviewRequest): Promise<Preview | Refused> {
    return previewOf(action, this.#projectFor({}), this.#graph(), this.#terminal.onError);
  }

  async start(request: StartRequest): Promise<Started | Refused> {
    const { requestId, fingerprint, who, target = '' } = request;
    const earlier = this.#executions.get(requestId);
    if (earlier?.request.fingerprint === fingerprint) return earlier.answer;
    if (earlier)
      throw new ActionRefused('changed', 'that request has started something else', 'Preview it again.');
    const project = this.#projectFor({ actor: `${who} via the page`, ask: async () => target });
    const execution = new ActionExecution(request, project, this.#graph(), this.#terminal);
    this.#executions.set(requestId, execution);
    void execution.ended.then(() => this.#afterEnd());
    const answer = await execution.answer;
    if ('refusal' in answer) this.#executions.delete(requestId);
    this.version += 1;
    return answer;
  }

  async ended(): Promise<void> {
    await Promise.all([...this.#executions.values()].map(({ ended }) => ended));
  }

  #afterEnd(): void {
    this.version += 1;
    const ended = [...this.#executions.values()].filter(({ record }) => !record.isLive);
    for (const { record } of ended.slice(0, -MOST_REMEMBERED)) this.#executions.delete(record.id);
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
}
