// Part of a `setup` lasts as long as the open file, such as ATTACH. The rest belongs to one connection.
import { resolve } from 'node:path';
import { Unavailable } from '../../../diagnostics/failure.ts';
import { namesService } from '../../../manifest/duckdb-path.ts';
import type { SetupStatement } from '../../../manifest/setup-sql.ts';
import { quoteLiteral } from '../../../sql/index.ts';
import { unlessRefused } from '../../errors.ts';
import { runSetup } from '../../setup.ts';
import { lockedError } from './errors.ts';
import type { DuckDbSession } from './session.ts';

const ONCE_VERBS = ['attach', 'detach', 'install', 'load', 'call'];

export class DuckDbSetup {
  readonly #statements: SetupStatement[];

  constructor(statements: SetupStatement[], root: string) {
    this.#statements = statements.map((each) => ({ ...each, sql: withFullPath(each, root) }));
  }

  /** Equal for two setups that have the same effect. */
  get text(): string {
    return JSON.stringify(this.#statements.map(({ sql }) => sql));
  }

  async enterSession(session: DuckDbSession): Promise<void> {
    for (const each of this.#statements) {
      const { verb, object, kind } = each.statement;
      if (ONCE_VERBS.includes(verb) || object === 'secret') continue;
      // It worked for the instance, so only a global setting that is in force refuses now, such as temp_directory.
      if (kind === 'setting') await session.run(each.sql).catch(unlessRefused);
      else await runSetup(session, [each]);
    }
  }

  /** Runs all of it, on a session that is ours to close. */
  async enterInstance(connect: () => Promise<DuckDbSession>): Promise<void> {
    if (this.#statements.length === 0) return;
    const session = await connect();
    try {
      await runSetup(session, this.#statements);
    } catch (cause) {
      const locked =
        cause instanceof Unavailable && lockedError(cause.message, 'A database that `setup` attaches');
      throw locked || cause;
    } finally {
      session.connection.closeSync();
    }
  }
}

/** DuckDB would look for a relative file in the process's folder, and create an empty one there. */
function withFullPath({ entry, statement, sql }: SetupStatement, root: string): string {
  const file = statement.attaches?.file;
  if (!file || /^(:|~|$)/.test(file.path) || namesService(file.path)) return sql;
  const path = quoteLiteral(resolve(root, file.path), 'duckdb');
  return entry.slice(statement.start, file.start) + path + entry.slice(file.end, statement.end);
}
