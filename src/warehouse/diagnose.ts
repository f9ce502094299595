import { randomBytes } from 'node:crypto';
import { quoteIdentifier } from '../sql/index.ts';
import type { Naming } from '../sql/types.ts';
import { SqlError } from './errors.ts';
import { createSchema, defaultSchema, OWN_SCHEMA, schemaExists } from './schemas.ts';
import type { Session } from './session.ts';
import type { Finding } from './types.ts';

export async function diagnose(session: Session, naming: Naming): Promise<Finding[]> {
  const findings = [
    await attempt('run a query', "Check the target's warehouse.", () => session.run('select 1')),
  ];
  for (const schema of [defaultSchema(naming), OWN_SCHEMA]) {
    const help = `Let the warehouse's user create tables in ${schema}, and the schema if it is missing.`;
    findings.push(await attempt(`create a table in schema ${schema}`, help, () => tryTable(session, schema)));
  }
  return findings;
}

async function attempt(check: string, help: string, work: () => Promise<unknown>): Promise<Finding> {
  try {
    await work();
    return { check };
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    return { check, problem: cause.message, help: cause.help ?? help };
  }
}

async function tryTable(session: Session, schema: string): Promise<void> {
  const quoted = quoteIdentifier(schema, session.dialect);
  const table = `${quoted}._etlcraft_probe_${randomBytes(4).toString('hex')}`;
  const existed = await schemaExists(session, schema);
  if (!existed) await createSchema(session, schema);
  try {
    await session.run(`create table ${table} as select 1 as probe`);
    await session.run(`drop table ${table}`);
  } finally {
    if (!existed) await session.run(`drop schema ${quoted}`);
  }
}
