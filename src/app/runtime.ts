// The ways in which a use case opens the audit store and the warehouse.
import { type Reader, Store } from '../audit/store.ts';
import { messageOf } from '../diagnostics/failure.ts';
import type { Setup } from '../manifest/types.ts';
import { Notices } from '../run/alerts/notices.ts';
import { assertRunnable, Connections } from '../run/connections.ts';
import { createRuntime } from '../run/create-runtime.ts';
import type { RuntimeOptions } from '../run/options.ts';
import { unlessUnavailable } from '../run/recover/heartbeat.ts';
import { recover } from '../run/recover/recover.ts';
import type { Runtime } from '../run/runtime.ts';
import { interruptedBy, StopSignal } from '../run/stop-signal.ts';
import { Interrupted, type RunContext, warn } from './context.ts';
import type { Project } from './project/project.ts';
import { type Count, countOf } from './requests.ts';

/** Looking up a server or a webhook takes a thread, and an edit may raise a scheduler's `connections`. */
const SPARE_THREADS = 8;

interface RuntimeSettings {
  setup: Setup;
  context: RunContext;
  connections?: Count | undefined;
  /** For `tick` and `scheduler`. */
  unattended?: boolean;
  /** A store that was opened to read. By default it is opened to write, which creates or migrates it. */
  store?: Store | undefined;
}

/** For a server, which uses Node's thread pool long before its first run. */
export function reserveThreads({ host }: Project, connections = 0): void {
  host.sizeThreadPool?.(connections + SPARE_THREADS);
}

/** Also sizes Node's thread pool, so it must be called before anything uses that. */
function runtimeOptions(project: Project, settings: RuntimeSettings): RuntimeOptions {
  const { setup, context, unattended = false } = settings;
  const { root, env, clock, host } = project;
  const connections = countOf('--connections', settings.connections, 1, 64) ?? setup.target.connections;
  // Each DuckDB query holds a thread, and spare ones slow it down.
  const needsSpare = setup.target.audit.type !== 'sqlite' || unattended;
  host.sizeThreadPool?.(connections + (needsSpare ? SPARE_THREADS : 0));
  const emit: RuntimeOptions['emit'] = (event) => context.emit({ type: 'runtime', event, setup, unattended });
  const inheritDescriptions: RuntimeOptions['inheritDescriptions'] = async (graph, nodes) => {
    const { inheritedDescriptions } = await import('./review/descriptions.ts');
    return inheritedDescriptions(project, graph, nodes).catch((cause: unknown) => {
      // No table should go unbuilt for want of a comment.
      warn(
        context,
        `columns inherit no descriptions in this run: ${project.hideEnv(messageOf(cause))}`,
        'See what `etlcraft check` says.',
      );
      return new Map();
    });
  };
  return { root, env, clock, connections, emit, inheritDescriptions, onStep: host.onStep };
}

export async function withRuntime<T>(
  project: Project,
  settings: RuntimeSettings,
  work: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  const options = runtimeOptions(project, settings);
  const { setup, store } = settings;
  const open = async () =>
    createRuntime(setup, options, store ?? (await Store.open('write', setup, options)));
  const shared = store ? undefined : project.host.runtimes;
  const runtime = await (shared?.enter(setup, options, open) ?? open());
  return work(runtime).finally(() => runtime.close());
}

/** Refuses a dialect that has no engine, and changes to the project's folder. Call it before executing SQL. */
export function enterProject(project: Project, setup: Setup): void {
  assertRunnable(setup);
  project.host.chdir?.(project.root);
}

/**
 * Turns the context's signals into a stop signal while `work` lasts. On SIGTERM, `tick` and `scheduler` let
 * executing transforms finish; other commands abort them.
 */
export function withStop<T>(
  { context, unattended }: Pick<RuntimeSettings, 'context' | 'unattended'>,
  work: (stop: StopSignal) => Promise<T>,
): Promise<T> {
  const stop = new StopSignal();
  const ending = interruptedBy(unattended ? 'shutdown' : 'signal');
  const abort = () => stop.abort(ending);
  const drain = () => {
    const message = 'Stopping: nothing new starts, and executing transforms are left to end.';
    context.emit({ type: 'note', message });
    stop.drain(ending);
  };
  const ended = new AbortController();
  const listen = (signal: AbortSignal | undefined, listener: () => void) =>
    signal?.aborted ? listener() : signal?.addEventListener('abort', listener, { signal: ended.signal });
  listen(context.signal, abort);
  listen(context.drain, unattended ? drain : abort);
  return work(stop).finally(() => ended.abort());
}

/** For what a person starts, and that uses the warehouse. `work` gives undefined if it was stopped too early. */
export async function whileAttended<T>(
  project: Project,
  settings: RuntimeSettings,
  work: (runtime: Runtime, stop: StopSignal) => Promise<T | undefined>,
): Promise<T> {
  enterProject(project, settings.setup);
  return withStop(settings, (stop) =>
    withRuntime(project, settings, async (runtime) => {
      // A dead process's run keeps its tables leased until it is closed, so new work might wait for ever.
      const [stuck] = await recover(runtime, stop.stopping);
      if (stuck) throw stuck.cause;
      const result = await work(runtime, stop);
      const notices = new Notices(runtime, stop.stopping);
      await notices.review().catch(unlessUnavailable);
      await notices.delivered();
      if (result === undefined) throw new Interrupted();
      return result;
    }),
  );
}

/** Like `whileAttended`, for work that records nothing: the store is neither created nor migrated. */
export async function withWarehouse<T>(
  project: Project,
  settings: RuntimeSettings,
  work: (connections: Connections, stop: StopSignal) => Promise<T>,
): Promise<T> {
  enterProject(project, settings.setup);
  const options = runtimeOptions(project, settings);
  const store = await Store.open('read', settings.setup, options);
  if (store?.isCurrent)
    return whileAttended(project, { ...settings, store }, ({ connections }, stop) => work(connections, stop));
  await store?.close();
  const connections = new Connections(settings.setup, options, undefined);
  return withStop(settings, (stop) => work(connections, stop)).finally(() => connections.close());
}

/** For a look that changes nothing: no dead run is closed, and neither a store nor a database file is created. */
export function readWarehouse<T>(
  project: Project,
  settings: RuntimeSettings,
  work: (connections: Connections, stop: StopSignal) => Promise<T>,
): Promise<T> {
  enterProject(project, settings.setup);
  const options = { ...runtimeOptions(project, settings), readOnly: true };
  const connections = new Connections(settings.setup, options, undefined);
  return withStop(settings, (stop) => work(connections, stop)).finally(() => connections.close());
}

/** Opens the store, with the runs of dead processes closed as far as the warehouse allows. */
export function withStore<T>(
  project: Project,
  settings: RuntimeSettings,
  work: (store: Store) => Promise<T>,
): Promise<T> {
  return withRuntime(project, settings, async (runtime) => {
    for (const { run, cause } of await recover(runtime)) {
      const message = `the process of run ${run} has died, and the run cannot be closed yet: ${cause.message}`;
      settings.context.emit({ type: 'warning', message, help: cause.help, cause });
    }
    return work(runtime.store);
  });
}

/** Like `withStore`, but it never creates or migrates the store: `work` gets no reader if there is none yet. */
export async function readRecords<T>(
  project: Project,
  settings: RuntimeSettings,
  work: (reader: Reader | undefined) => Promise<T>,
): Promise<T> {
  const store = await Store.open('read', settings.setup, runtimeOptions(project, settings));
  return store ? withStore(project, { ...settings, store }, () => store.read(work)) : work(undefined);
}
