import { quoteLiteral } from '../../../sql/index.ts';
import { createOwnTable } from '../../schemas.ts';
import type { Session } from '../../session.ts';
import type { LastEnds } from '../../types.ts';
import type { LastEndsStore } from '../last-ends.ts';

/** Later releases must open this table; docs/warehouse-records.md describes it. */
const COLUMNS = `table_name varchar, transform varchar, last_end bigint, had_rows boolean not null,
  inherited boolean not null, primary key (table_name, transform)`;

const tableIn = (ownSchema: string) => `${ownSchema}.last_ends`;

export const lastEndsTable: LastEndsStore<Session> = {
  async setUp(session, schemas) {
    const table = tableIn(session.ownSchema);
    await schemas.reserve(session, []);
    await schemas.once(table, () => createOwnTable(session, table, COLUMNS));
  },

  async read(session, table, ownSchema = session.ownSchema) {
    if (!(await session.columns(tableIn(ownSchema)))) return {};
    const { rows } =
      await session.rows(`select transform, last_end, cast(had_rows as integer), cast(inherited as integer)
      from ${tableIn(ownSchema)} where table_name = ${quoteLiteral(table, session.dialect)}`);
    return Object.fromEntries(
      rows.map(([transform, end, hadRows, inherited]) => [
        transform,
        { end: end === null ? null : Number(end), hadRows: hadRows === '1', inherited: inherited === '1' },
      ]),
    );
  },

  async write(session, table, ends) {
    for (const statement of lastEndsStatements(session, table, ends)) await session.run(statement);
  },
};

export function lastEndsStatements({ ownSchema, dialect }: Session, table: string, ends: LastEnds): string[] {
  const name = quoteLiteral(table, dialect);
  const inserts = Object.entries(ends).map(
    ([transform, { end, hadRows, inherited }]) =>
      `insert into ${tableIn(ownSchema)} (table_name, transform, last_end, had_rows, inherited)
          values (${name}, ${quoteLiteral(transform, dialect)}, ${end}, ${hadRows}, ${inherited})`,
  );
  return [`delete from ${tableIn(ownSchema)} where table_name = ${name}`, ...inserts];
}
