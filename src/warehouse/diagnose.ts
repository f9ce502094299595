import { randomBytes } from 'node:crypto';
import { quoteIdentifier } from '../sql/index.ts';
import type { Naming } from '../sql/types.ts';
import { SqlError } from './errors.ts';
import { createSchema, defaultSchema, OWN_SCHEMA, Schemas, schemaExists } from './schemas.ts';
import type { Session } from './session.ts';
import type { Finding } from './types.ts';

interface Check {
  check: string;
  help: string;
  work(): Promise<unknown>;
}

/** `tables` are those that the project writes. */
export async function diagnose(session: Session, naming: Naming, tables: string[] = []): Promise<Finding[]> {
  const schemas = new Set([defaultSchema(naming), ...new Schemas(naming).schemasOf(tables), OWN_SCHEMA]);
  const checks: Check[] = [
    { check: 'run a query', help: "Check the target's warehouse.", work: () => session.run('select 1') },
    ...[...schemas].map((schema) => tableCheck(session, schema)),
    ...(session.dialect === 'postgres' ? postgresChecks(session) : []),
    ...(session.dialect === 'trino' ? trinoChecks(session) : []),
  ];
  const findings: Finding[] = [];
  for (const check of checks) findings.push(await attempt(check));
  return findings;
}

async function attempt({ check, help, work }: Check): Promise<Finding> {
  try {
    await work();
    return { check };
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    return { check, problem: cause.message, help: cause.help ?? help };
  }
}

/** Servers replace a table by renaming another. */
function tableCheck(session: Session, schema: string): Check {
  async function work(quoted: string): Promise<void> {
    const [first, second] = [probeName(), probeName()];
    await session.run(`create table ${quoted}.${first} as select 1 as probe`);
    try {
      const newName = session.dialect === 'trino' ? `${quoted}.${second}` : second;
      await session.run(`alter table ${quoted}.${first} rename to ${newName}`);
    } finally {
      for (const name of [first, second]) await session.run(`drop table if exists ${quoted}.${name}`);
    }
  }
  return {
    check: `create a table in schema ${schema}`,
    help: `Let the warehouse's user create, rename and drop tables in ${schema}.`,
    work: () => inSchema(session, schema, work),
  };
}

function postgresChecks(session: Session): Check[] {
  async function useOwnTables(): Promise<void> {
    const [markers, seeds] = [`${OWN_SCHEMA}.markers`, `${OWN_SCHEMA}.seeds`];
    for (const table of [markers, seeds]) {
      if (await session.columns(table)) await session.run(`insert into ${table} table ${table} limit 0`);
    }
    if (!(await session.columns(markers))) return;
    await session.run(`update ${markers} set state = state where false; delete from ${markers} where false`);
  }
  const temporary = `pg_temp.${probeName()}`;
  return [
    {
      check: 'create a temporary table',
      help: "Seeds and increments need one. Grant TEMPORARY on the database to the warehouse's user.",
      work: () => session.run(`create table ${temporary} (); drop table ${temporary}`),
    },
    {
      check: 'record commits and seeds',
      help: `Let the warehouse's user read and write all tables in ${OWN_SCHEMA}.`,
      work: useOwnTables,
    },
  ];
}

function trinoChecks(session: Session): Check[] {
  async function createView(quoted: string): Promise<void> {
    const view = `${quoted}.${probeName()}`;
    await session.run(`create view ${view} as select 1 as probe`);
    await session.run(`drop view ${view}`);
  }
  return [
    {
      check: `create a view in schema ${OWN_SCHEMA}`,
      help: 'Commits are recorded as views. Use a catalog that has views, and let the user create them.',
      work: () => inSchema(session, OWN_SCHEMA, createView),
    },
    {
      check: 'list running queries',
      help: "Recovery cancels those left behind. Let the warehouse's user read system.runtime.queries.",
      work: () => session.run('select query_id from system.runtime.queries limit 1'),
    },
  ];
}

/** Gives `work` the schema's quoted name. A schema that was missing is removed again. */
async function inSchema(session: Session, schema: string, work: (quoted: string) => Promise<void>) {
  const quoted = quoteIdentifier(schema, session.dialect);
  const existed = await schemaExists(session, schema);
  if (!existed) await createSchema(session, schema);
  try {
    await work(quoted);
  } finally {
    if (!existed) await session.run(`drop schema ${quoted}`);
  }
}

function probeName(): string {
  return `_etlcraft_probe_${randomBytes(4).toString('hex')}`;
}
