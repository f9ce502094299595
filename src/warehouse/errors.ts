import type { Place } from '../diagnostics/diagnostic.ts';
import { Unavailable } from '../diagnostics/failure.ts';
import { redact } from '../diagnostics/redact.ts';
import type { EngineError, Outcome } from './types.ts';

/** Another process has the warehouse open. */
export class WarehouseLocked extends Unavailable {
  readonly pid: number | undefined;

  constructor(message: string, help: string, pid?: number) {
    super(message, help);
    this.pid = pid;
  }
}

/** The connection broke, so the fate of the last statement is unknown. */
export class ConnectionLost extends Unavailable {}

/** The caller's signal stopped the work. */
export class Aborted extends Error {}

/** A statement was refused, by the engine or by us. */
export class SqlError extends Error implements EngineError {
  /** Into the text that was sent, until `runSpan` moves it into the job's SQL. */
  offset: number | undefined;
  help: string | undefined;
  /** Set if the fault is known by its place in the user's files, and not by an offset. */
  place: Place | undefined;
  /** The engine's own name for the kind of error. */
  readonly code: string | undefined;

  constructor(
    message: string,
    details: { offset?: number; help?: string; code?: string; place?: Place } = {},
  ) {
    super(message);
    this.offset = details.offset;
    this.help = details.help;
    this.place = details.place;
    this.code = details.code;
  }
}

/** Masks the secrets of the target's `setup` in an error that an engine has just given. */
export function masked<E extends SqlError | Unavailable>(error: E, secrets: ReadonlySet<string>): E {
  return Object.assign(error, {
    message: redact(error.message, secrets),
    help: error.help && redact(error.help, secrets),
  });
}

/** Rethrows whatever is no outcome of a job, such as a full disk or a bug. */
export function outcomeOf(cause: unknown, partial: boolean): Outcome {
  if (cause instanceof Aborted) return { status: 'aborted', partial };
  if (cause instanceof ConnectionLost) return { status: 'lost', message: cause.message };
  if (!(cause instanceof SqlError)) throw cause;
  const { message, offset, help, place } = cause;
  return { status: 'failed', error: { message, offset, help, place }, partial };
}

/** For a `catch` around work that the engine may refuse without harm. */
export function unlessRefused(cause: unknown): void {
  if (!(cause instanceof SqlError)) throw cause;
}

export function fencedError(): SqlError {
  return new SqlError('This attempt may no longer commit: another process has taken over its run.');
}

/** For work that belongs to no transform: if the engine refuses it, the whole command must stop. */
export async function orUnavailable<T>(purpose: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    const help = cause.help ?? "Mend it in the warehouse. `etlcraft debug` tries the user's rights.";
    throw new Unavailable(`cannot ${purpose}: ${cause.message}`, help);
  }
}
