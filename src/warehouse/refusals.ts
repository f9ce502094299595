import { Unavailable } from '../diagnostics/failure.ts';
import { SqlError } from './errors.ts';

/** For work that is no transform's own, so that the server's refusal of it can be no transform's outcome. */
export async function orUnavailable<T>(purpose: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    const help = cause.help ?? "Mend it in the warehouse. `etlcraft debug` tries the user's rights.";
    throw new Unavailable(`cannot ${purpose}: ${cause.message}`, help);
  }
}
