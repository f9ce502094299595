// The registry of throwaway engines. Each has a folder here, and a program in bin/.
import type { Manifest } from '../../manifest/types.ts';
import type { Dialect, Script } from '../../sql/index.ts';
import { type Program, Sandbox } from '../sandbox.ts';
import type { Catalog } from './catalog.ts';
import { DuckDbCatalog } from './duckdb/catalog.ts';
import { duckDbRefusal } from './duckdb/refusals.ts';
import { DuckDbBinder } from './duckdb/script.ts';
import { PostgresCatalog } from './postgres/catalog.ts';
import { postgresRefusal } from './postgres/refusals.ts';
import { PostgresBinder } from './postgres/script.ts';
import type { ScriptBinder } from './script.ts';

/** A catalog, and the binder of scripts against it. */
export interface Workspace {
  catalog: Catalog;
  binderFor(sql: string, script: Script): ScriptBinder;
}

interface ThrowawayEngine extends Program {
  workspace(sandbox: Sandbox, manifest: Manifest): Workspace;
}

const ENGINES: Partial<Record<Dialect, ThrowawayEngine>> = {
  duckdb: {
    name: 'DuckDB',
    file: 'bin/duckdb-sandbox.mjs',
    givesTrees: true,
    refusalOf: duckDbRefusal,
    workspace(sandbox, manifest) {
      const catalog = new DuckDbCatalog(sandbox, manifest);
      return { catalog, binderFor: (sql, script) => new DuckDbBinder(catalog, sql, script) };
    },
  },
  postgres: {
    name: 'PostgreSQL',
    file: 'bin/postgres-sandbox.mjs',
    givesTrees: false,
    refusalOf: postgresRefusal,
    workspace(sandbox, manifest) {
      const catalog = new PostgresCatalog(sandbox, manifest);
      return { catalog, binderFor: (sql, script) => new PostgresBinder(catalog, sql, script) };
    },
  },
};

export function hasSandbox(dialect: Dialect): boolean {
  return dialect in ENGINES;
}

/** Starts the dialect's throwaway engine, if it has one. The caller closes it. */
export function openSandbox(dialect: Dialect, limitMs: number): Sandbox | undefined {
  const engine = ENGINES[dialect];
  return engine && new Sandbox(engine, limitMs);
}

/** The sandbox must be the one that `openSandbox` gave for the project's dialect. */
export async function openWorkspace(sandbox: Sandbox, manifest: Manifest): Promise<Workspace> {
  const workspace = (ENGINES[manifest.dialect] as ThrowawayEngine).workspace(sandbox, manifest);
  await workspace.catalog.open();
  return workspace;
}
