// The library. All that is exported here is a promise to users' programs, so no type comes from elsewhere.
import { main } from './cli/main.ts';
import { systemClock } from './schedule/clock.ts';

export interface ProjectOptions {
  /** The project, or a folder inside it. By default the current folder. */
  projectDir?: string;
  target?: string;
  /** By default the process's environment. */
  env?: Record<string, string | undefined>;
  /** Is given the progress and the warnings that the command would print. */
  log?: (text: string) => void;
}

export interface CompileOptions extends ProjectOptions {
  /** Replace the project's template variables. */
  vars?: Record<string, string | number | boolean | (string | number | boolean)[]>;
}

export interface SelectOptions extends CompileOptions {
  select?: string[];
  exclude?: string[];
}

export interface PlanOptions extends ProjectOptions {
  /** `YYYY-MM-DD`. By default today. */
  from?: string;
  days?: number;
}

export interface RunOptions extends SelectOptions {
  /** The `run_date`, as `YYYY-MM-DD`. By default today. */
  date?: string;
  fullRefresh?: boolean;
  /** Rolls back what is executing, and ends the run as cancelled. */
  signal?: AbortSignal;
}

export interface Diagnostic {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  file: string;
  line: number;
  column: number;
  help: string;
}

export interface Transform {
  id: string;
  group: string;
  file: string;
  reads: string[];
  writes: string[];
  tags: string[];
}

export interface Tick {
  at: string;
  transforms: string[];
  held: string[];
}

export type Status = 'success' | 'failed' | 'skipped' | 'cancelled';

export interface RunResult {
  /** Null, like `revision`, if nothing was selected. */
  run: number | null;
  revision: number | null;
  status: Status;
  transforms: {
    id: string;
    status: Status;
    rows: number | null;
    reason: string;
    started_at: string | null;
    finished_at: string | null;
  }[];
}

/** The project or an option is wrong, or the warehouse or the audit store is out of reach. */
export class EtlcraftError extends Error {
  override readonly name = 'EtlcraftError';
  readonly help: string | undefined;
  /** What the command would exit with. */
  readonly exitStatus: number;
  readonly diagnostics: Diagnostic[];

  constructor(message: string, help: string | undefined, exitStatus: number, diagnostics: Diagnostic[]) {
    super(message);
    this.help = help;
    this.exitStatus = exitStatus;
    this.diagnostics = diagnostics;
  }
}

/** Validates the project, and writes its manifest if there is no error. */
export async function compile(
  options: CompileOptions = {},
): Promise<{ ok: boolean; diagnostics: Diagnostic[] }> {
  return execute(['compile', ...varFlags(options)], options);
}

/** The selected transforms, in dependency order. */
export async function ls(options: SelectOptions = {}): Promise<{ transforms: Transform[] }> {
  return execute(['ls', ...selectionFlags(options)], options);
}

/** What each tick runs and holds. */
export async function plan(options: PlanOptions = {}): Promise<{ timezone: string; ticks: Tick[] }> {
  return execute(['plan', ...flag('from', options.from), ...flag('days', options.days)], options);
}

/** A manual run. It resolves also if transforms fail: see `status`. */
export async function run(options: RunOptions = {}): Promise<RunResult> {
  const refresh = options.fullRefresh ? ['--full-refresh'] : [];
  const words = ['run', ...selectionFlags(options), ...flag('date', options.date), ...refresh];
  return execute(words, options, options.signal);
}

/** Goes through the command line, so that the two cannot drift apart. */
async function execute<T>(words: string[], options: ProjectOptions, signal?: AbortSignal): Promise<T> {
  const project = [...flag('project-dir', options.projectDir), ...flag('target', options.target)];
  let output = '';
  let interrupt = () => {};
  const onAbort = () => interrupt();
  signal?.addEventListener('abort', onAbort);
  const status = await main([...words, ...project, '--format=json'], {
    cwd: process.cwd(),
    env: options.env ?? process.env,
    clock: systemClock,
    stdout: { write: (text) => (output += text) },
    stderr: { write: (text) => options.log?.(text) },
    onSignal(handler) {
      interrupt = () => handler('SIGINT');
      if (signal?.aborted) interrupt();
    },
  }).finally(() => signal?.removeEventListener('abort', onAbort));
  // A run that is aborted before it begins has no result.
  if (output === '') signal?.throwIfAborted();
  const result = JSON.parse(output);
  if (!result.error) return result;
  throw new EtlcraftError(result.error.message, result.error.help, status, result.diagnostics);
}

function selectionFlags(options: SelectOptions): string[] {
  if (options.select?.length === 0) {
    throw new EtlcraftError('`select` is empty', 'Leave it out to select everything.', 2, []);
  }
  return [...flag('select', options.select), ...flag('exclude', options.exclude), ...varFlags(options)];
}

function varFlags({ vars = {} }: CompileOptions): string[] {
  return Object.entries(vars).map(([name, value]) => `--var=${name}=${JSON.stringify(value)}`);
}

function flag(name: string, value: string | number | string[] = []): string[] {
  return [value].flat().map((item) => `--${name}=${item}`);
}
