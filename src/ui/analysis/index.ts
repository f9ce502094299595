import { type ChildProcess, fork } from 'node:child_process';
import { constants, getPriority, setPriority } from 'node:os';
import type { Project } from '../../app/project/project.ts';
import type { Graph } from '../../manifest/graph.ts';
import type { AnalysisData, ColumnsData } from '../data/columns.ts';
import { columnsData } from '../resources/columns.ts';
import type { Analysed, AnalysisRequest } from './analyse.ts';

interface Job {
  graph: Graph;
  child: ChildProcess;
  analysis: AnalysisData;
  ended: Promise<void>;
}

const STOPPED: Analysed = { analysis: { state: 'failed', message: 'its process ended early' } };

/** Analyses the latest version of a project in the background, once someone asks for it. */
export class Analyses {
  readonly #project: Project;
  #job: Job | undefined;
  /** Of the last analysis that ended, which stand in while the next one works. */
  #columns: ColumnsData | undefined;
  #ended = 0;
  #isClosed = false;

  constructor(project: Project) {
    this.#project = project;
  }

  /** Changes when an analysis ends. One of any other graph than this is abandoned. */
  versionFor(graph: Graph | undefined): number {
    if (this.#job?.graph !== graph) this.#abandon();
    return this.#ended;
  }

  analysis(graph: Graph): AnalysisData {
    return (this.#jobFor(graph) ?? STOPPED).analysis;
  }

  /** As far as they are known now. */
  columns(graph: Graph): ColumnsData {
    this.#jobFor(graph);
    return this.#columns ?? columnsData(graph, this.#project.hideEnv);
  }

  async whenEnded(graph: Graph): Promise<Analysed> {
    await this.#jobFor(graph)?.ended;
    return { analysis: this.analysis(graph), columns: this.columns(graph) };
  }

  close(): void {
    this.#isClosed = true;
    this.#abandon();
  }

  #jobFor(graph: Graph): Job | undefined {
    if (this.#job?.graph === graph || this.#isClosed) return this.#job;
    this.#abandon();
    const { child, answer } = start(this.#project, graph);
    const ended = answer.then(({ analysis, columns }) => {
      child.kill('SIGKILL');
      if (this.#job?.child !== child) return;
      this.#job.analysis = analysis;
      this.#columns = columns;
      this.#ended++;
    });
    this.#job = { graph, child, analysis: { state: 'working' }, ended };
    return this.#job;
  }

  #abandon(): void {
    this.#job?.child.kill('SIGKILL');
    this.#job = undefined;
  }
}

function start({ root, env, envValues }: Project, { manifest }: Graph) {
  // The build puts `process.ts` beside the bundle that holds this code.
  const child = fork(new URL('analysis.cjs', import.meta.url), {
    env: {},
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const answer = new Promise<Analysed>((resolve) => {
    child.on('message', resolve);
    for (const event of ['exit', 'error']) child.on(event, () => resolve(STOPPED));
  });
  if (child.pid !== undefined) lowerPriority(child.pid);
  // Like `check`, it works in the target's own names, whatever the environment.
  const request: AnalysisRequest = {
    manifest: { ...manifest, environment: undefined },
    root,
    env: { ...env },
    envValues,
  };
  if (child.connected) child.send(request);
  return { child, answer };
}

/** The server and the browser go first. Only by a little, or on a busy machine statements would meet their time limit. */
function lowerPriority(pid: number): void {
  try {
    setPriority(pid, Math.min(getPriority() + 5, constants.priority.PRIORITY_LOW));
  } catch {
    // The system forbids it, or the process has ended.
  }
}
