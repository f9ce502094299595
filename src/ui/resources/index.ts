import type { Context as UseCaseContext } from '../../app/context.ts';
import type { Project } from '../../app/project/project.ts';
import { type Snapshot, snapshotsOf } from '../../app/project/snapshots.ts';
import { healthIn } from '../../app/records/health.ts';
import { readView, recordsVersion, type View, viewOf } from '../../app/records/view.ts';
import { Failure } from '../../diagnostics/failure.ts';
import { MINUTE } from '../../schedule/time.ts';
import type { Analysed } from '../analysis/analyse.ts';
import { Analyses } from '../analysis/index.ts';
import { type ResourceName, type Resources, resourcePath, type Versions } from '../data/resources.ts';
import { formatMetrics } from '../metrics.ts';
import { columnsData } from './columns.ts';
import type { Served } from './commands.ts';
import type { Context } from './context.ts';
import { projectData } from './project.ts';
import { runData, runListData } from './runs.ts';
import { sourcesData } from './sources.ts';
import { statusData } from './status.ts';
import { weekData } from './timetable.ts';
import { groupData, transformData } from './unit.ts';

type Makers = {
  [Name in Exclude<ResourceName, 'project' | 'actions' | 'analysis' | 'columns'>]: (
    context: Context,
    key: string,
  ) => Promise<Resources[Name] | undefined> | Resources[Name] | undefined;
};

const MAKERS: Makers = {
  status: statusData,
  sources: sourcesData,
  transform: transformData,
  group: groupData,
  timetable: weekData,
  runs: runListData,
  run: runData,
};

/** Answers what the page and Prometheus ask, from the project's files and its audit store. */
export class PageResources {
  readonly snapshot: () => Snapshot;
  /** Set once the server listens. */
  served: Served | undefined;
  readonly #project: Project;
  readonly #onStoreFailure: ((failure: Failure) => void) | undefined;
  readonly #analyses: Analyses;

  /** A failure of the audit store may name it, so that goes to `onStoreFailure` and not to the page. */
  constructor(project: Project, context: UseCaseContext, onStoreFailure?: (failure: Failure) => void) {
    this.snapshot = snapshotsOf(project, context);
    this.#project = project;
    this.#analyses = new Analyses(project);
    this.#onStoreFailure = onStoreFailure;
  }

  async versions(): Promise<Versions> {
    const { version, deployed } = this.snapshot();
    const analysed = this.#analyses.versionFor(deployed?.graph);
    const records =
      deployed && (await recordsVersion(this.#project, deployed.graph).catch(this.#unavailable));
    // Next runs and overdue ticks come with time alone.
    const minute = Math.floor(this.#project.now() / MINUTE);
    const analysis = `${version} ${analysed}`;
    return { project: version, history: `${version} ${records} ${minute}`, analysis };
  }

  /** Undefined if there is no such thing. */
  async resource(name: string, key: string): Promise<unknown> {
    const snapshot = this.snapshot();
    const { deployed } = snapshot;
    if (name === 'project') return projectData(snapshot, this.#project, this.served);
    if (name === 'analysis' || name === 'columns') return deployed && this.#analyses[name](deployed.graph);
    if (!deployed || !Object.hasOwn(MAKERS, name)) return undefined;
    const make = MAKERS[name as keyof Makers];
    try {
      return await readView(this.#project, deployed, async (view) => make(this.#context(view, 'none'), key));
    } catch (cause) {
      // Without the store there is no telling whether a run exists.
      if (name === 'run' || name === 'runs') throw cause;
      // The graph and the timetable are still worth showing while the audit store is away.
      const absence = this.#unavailable(cause);
      return make(this.#context(await viewOf(deployed, undefined, this.#project.now()), absence), key);
    }
  }

  /** Throws if the audit store is out of reach, so that no scrape takes that for an empty history. */
  async metrics(): Promise<string> {
    const { deployed, compiles } = this.snapshot();
    return formatMetrics(compiles, deployed && (await readView(this.#project, deployed, healthIn)));
  }

  /** Every resource but those of `analysed` by its path, with this many runs. With none, the audit store is not opened. */
  async everything(runs: number): Promise<Record<string, unknown>> {
    const snapshot = this.snapshot();
    const { deployed } = snapshot;
    const project: Record<string, unknown> = {
      [resourcePath('project')]: projectData(snapshot, this.#project),
    };
    if (!deployed) return project;
    const gather = async (view: View) => {
      return {
        ...project,
        ...(await allResources(this.#context(view, runs === 0 ? 'left-out' : 'none'), runs)),
      };
    };
    if (runs > 0) return readView(this.#project, deployed, gather);
    return gather(await viewOf(deployed, undefined, this.#project.now()));
  }

  /** The resources `analysis` and `columns` by their paths, once the analysis has ended, if it is wanted. */
  async analysed(isWanted: boolean): Promise<Record<string, unknown>> {
    const graph = this.snapshot().deployed?.graph;
    if (!graph) return {};
    const { analysis, columns = columnsData(graph, this.#project.hideEnv) }: Analysed = isWanted
      ? await this.#analyses.whenEnded(graph)
      : { analysis: { state: 'left-out' } };
    return { [resourcePath('analysis')]: analysis, [resourcePath('columns')]: columns };
  }

  /** Stops the analysis. */
  close(): void {
    this.#analyses.close();
  }

  #context(view: View, absence: Context['absence']): Context {
    return { ...view, absence, hideEnv: this.#project.hideEnv, causes: new Map() };
  }

  readonly #unavailable = (cause: unknown): 'unavailable' => {
    if (!(cause instanceof Failure)) throw cause;
    this.#onStoreFailure?.(cause);
    return 'unavailable';
  };
}

async function allResources(context: Context, runs: number): Promise<Record<string, unknown>> {
  const list = await runListData(context, '', runs);
  const resources: Record<string, unknown> = { [resourcePath('runs')]: list };
  const add = async (name: keyof Makers, key = '') => {
    resources[resourcePath(name, key)] = await MAKERS[name](context, key);
  };
  await add('status');
  await add('sources');
  await add('timetable');
  for (const name of context.graph.groups.keys()) await add('group', name);
  for (const { id } of context.graph.nodes) await add('transform', id);
  for (const { id } of list?.runs ?? []) await add('run', String(id));
  return resources;
}
