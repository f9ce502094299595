// What each of Trino's connectors can do, and how to ask it about a table.
import { nameParts, quoteIdentifier, quoteLiteral, readScript, tableClauses } from '../../../sql/index.ts';
import { SqlError, unlessRefused } from '../../errors.ts';
import type { Abilities, Catalogs } from '../../publish/staged/catalogs.ts';
import type { StagedSession } from '../../publish/staged/session.ts';
import { scalar } from '../../session.ts';
import type { Column } from '../../types.ts';
import { sameKey } from './values.ts';

const EXACT_AS_TEXT = /^(smallint|integer|bigint|decimal|date|timestamp|varchar)\b/;
const CONFLICTS = ['TRANSACTION_CONFLICT', 'ICEBERG_COMMIT_ERROR', 'DELTA_LAKE_BAD_WRITE'];
/** A query that is stopped from outside counts as failed at once, while its commit may still be on its way. */
const STOPPED = "'ABANDONED_QUERY', 'USER_CANCELED', 'ADMINISTRATIVELY_KILLED', 'EXCEEDED_TIME_LIMIT'";

interface Lake {
  /** The release of Trino that gave it CREATE OR REPLACE TABLE. */
  replacesSince: number;
  widens: Abilities['widens'];
  /** The suffix of the table that holds a table's history. */
  history: string;
  /** Of each version in there: the `query` that made it, when that was, and whether the one before it has expired. */
  versions(history: string): string;
}

const LAKES: Record<string, Lake> = {
  iceberg: {
    replacesSince: 432,
    widens(from, to) {
      const scaleOf = (type: string) => /^decimal\(\d+, ?(\d+)\)$/.exec(type)?.[1];
      const isSameScale = scaleOf(from) !== undefined && scaleOf(from) === scaleOf(to);
      return isSameScale || ['integer bigint', 'real double'].includes(`${from} ${to}`);
    },
    history: '$snapshots',
    versions: (history) => `select element_at(summary, 'trino_query_id') as query, committed_at as made,
      parent_id is not null and parent_id not in (select snapshot_id from ${history}) as follows_gap from ${history}`,
  },
  delta_lake: {
    replacesSince: 445,
    widens: () => false,
    history: '$history',
    versions: (history) => `select element_at(operation_parameters, 'queryId') as query, "timestamp" as made,
      version > 0 and version - 1 not in (select version from ${history}) as follows_gap from ${history}`,
  },
};

const OTHERS: Abilities = { replaces: false, merges: false, widens: () => false };

interface Connector {
  name: string;
  /** Of Trino. */
  release: number;
}

/** By catalog. The sessions of one warehouse share it. */
export type Connectors = Map<string, Connector>;

export class TrinoCatalogs implements Catalogs {
  readonly #session: StagedSession;
  readonly #connectors: Connectors;

  constructor(session: StagedSession, connectors: Connectors) {
    this.#session = session;
    this.#connectors = connectors;
  }

  async connectorOf(table: string): Promise<Connector> {
    const [catalog] = this.#parts(table);
    const known = this.#connectors.get(catalog);
    if (known) return known;
    const { rows } = await this.#session.rows(
      `select connector_name, version() from system.metadata.catalogs where catalog_name = ${literal(catalog)}`,
    );
    const [name, version] = rows[0] ?? [];
    const connector = { name: name ?? '', release: Number.parseInt(version ?? '', 10) };
    if (name) this.#connectors.set(catalog, connector);
    return connector;
  }

  async abilities(table: string): Promise<Abilities> {
    const { name, release } = await this.connectorOf(table);
    const lake = LAKES[name];
    if (!lake) return OTHERS;
    const { replacesSince, widens } = lake;
    return { replaces: release >= replacesSince, merges: true, widens };
  }

  async properties(table: string) {
    const { sql, name } = await this.#definition('table', table);
    return tableClauses(sql, { start: name.end, end: sql.length }, 'trino').properties;
  }

  async viewDefinition(view: string): Promise<string> {
    const { sql, name } = await this.#definition('view', view);
    return sql.slice(name.end);
  }

  async useOfSchema(): Promise<string> {
    const { rows } = await this.#session.rows('select current_catalog, current_schema');
    return `use ${(rows[0] ?? []).map((part) => quoteIdentifier(part ?? '', 'trino')).join('.')}`;
  }

  /** One that is FINISHING has done its work, and only waits for its client. */
  async isRunning(queries: string[]): Promise<boolean> {
    const running = `select 1 from system.runtime.queries where query_id in (${queries.map(literal).join(', ')})
      and (state not in ('FINISHING', 'FINISHED', 'FAILED')
        or error_code in (${STOPPED}) and "end" > current_timestamp - interval '15' second)`;
    return (await scalar(this.#session, running)) !== undefined;
  }

  async findInHistory(table: string, queries: string[]) {
    const lake = LAKES[(await this.connectorOf(table)).name];
    if (!lake || (await this.#session.kindOf(table)) !== 'table') return 'absent';
    const [catalog, schema, name] = this.#parts(table);
    const history = [catalog, schema, name + lake.history]
      .map((part) => quoteIdentifier(part, 'trino'))
      .join('.');
    // A query's id begins with its time in UTC. The margin is for the clocks of other writers.
    const sent = `with_timezone(date_parse(${literal(queries[0]?.slice(0, 15) ?? '')}, '%Y%m%d_%H%i%s'), 'UTC')`;
    const { rows } = await this.#session.rows(`select bool_or(query in (${queries.map(literal).join(', ')})),
      bool_or(follows_gap and made >= ${sent} - interval '1' minute) from (${lake.versions(history)})`);
    const [found, hasGap] = rows[0] ?? [];
    if (found === 'true') return 'found';
    return hasGap === 'true' ? 'expired' : 'absent';
  }

  failIfExists(name: string, message: string): string {
    const [catalog, schema, table] = this.#parts(name);
    return `(select if(count(*) = 0, true, fail(${literal(message)}))
      from ${quoteIdentifier(catalog, 'trino')}.information_schema.tables
      where table_schema = ${literal(schema)} and table_name = ${literal(table)})`;
  }

  async withinRangeOf(table: string, columns: Column[], alias: string): Promise<string[]> {
    const exact = columns.filter(({ type }) => EXACT_AS_TEXT.test(type));
    if (exact.length === 0) return [];
    const names = exact.map(({ name }) => quoteIdentifier(name, 'trino'));
    const ends = names.map((name) => `cast(min(${name}) as varchar), cast(max(${name}) as varchar)`);
    const { rows } = await this.#session.rows(`select ${ends.join(', ')} from ${table}`);
    return exact.map(({ type }, index) => {
      const end = (position: number) => `cast(${literal(rows[0]?.[position] ?? '')} as ${type})`;
      return `${alias}.${names[index]} between ${end(2 * index)} and ${end(2 * index + 1)}`;
    });
  }

  async pruneByJoins(table: string): Promise<void> {
    const catalog = quoteIdentifier(this.#parts(table)[0], 'trino');
    const setting = `set session ${catalog}.dynamic_filtering_wait_timeout = '30s'`;
    // Access control may forbid it, which costs only time.
    await this.#session.run(setting).catch(unlessRefused);
  }

  sameOrNull = sameKey;

  isConflict({ code = '' }: SqlError): boolean {
    return CONFLICTS.includes(code);
  }

  isUnsupported({ code }: SqlError): boolean {
    return code === 'NOT_SUPPORTED';
  }

  async #definition(kind: 'table' | 'view', table: string) {
    const sql = (await scalar(this.#session, `show create ${kind} ${this.#session.qualified(table)}`)) ?? '';
    const name = readScript(sql, this.#session.naming).statements[0]?.target;
    if (!name) throw new SqlError(`Cannot read the definition of ${table}.`);
    return { sql, name };
  }

  #parts(table: string) {
    return nameParts(this.#session.qualified(table), 'trino') as [
      catalog: string,
      schema: string,
      name: string,
    ];
  }
}

function literal(text: string): string {
  return quoteLiteral(text, 'trino');
}
