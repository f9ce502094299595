import { normalizeSql, quoteLiteral, quoteTable, type Span, type Statement } from '../../sql/index.ts';
import { queryOf } from '../readings.ts';
import type { Action, Refusal } from '../sandbox.ts';
import type { Catalog } from './catalog.ts';
import { doubtAbout, unknownName } from './refusals.ts';

/** What kept a statement from binding: a fault at an offset of the script, or a gap in what is known. */
export type Obstacle = Fault | { reason: string };

export interface Fault {
  refusal: Refusal;
  offset: number;
  statement: Statement;
}

const DEFINITION = /^create (or replace )?(temp |temporary )?(macro|function|type|sequence) /;
const OTHER_DDL = /^(create (or replace )?(unique )?(schema|index)|comment on) /;
/** These are built in, or bring no function. */
const PLAIN_EXTENSION = /\s'?(json|parquet|icu|httpfs)'?$/;
/** These change how a statement executes, and never whether it binds. */
const PLAIN_SETTING =
  /^(set|reset|pragma) (\w+ )?(threads|memory_limit|temp_directory|preserve_insertion_order|time ?zone|s3_\w+)\b/;

/** Binds the statements of one script in turn. Only those that shape the catalog are executed. */
export class ScriptBinder {
  /** The tables whose columns this script left unknown. */
  readonly lost = new Set<string>();
  /** Whether the session must be reset before the next script. */
  leavesState = false;
  readonly #catalog: Catalog;
  readonly #sql: string;
  /** The tables that the open transaction has created, altered or dropped. */
  readonly #reshaped = new Set<string>();
  readonly #hasAlter: boolean;
  #skippedSetting = false;
  #skippedVariable = false;

  constructor(catalog: Catalog, sql: string) {
    this.#catalog = catalog;
    this.#sql = sql;
    this.#hasAlter = /\balter\b/i.test(sql);
  }

  /** `output` is the table that a bare query makes. */
  async bind(statement: Statement, output?: string): Promise<Obstacle | undefined> {
    const { kind, target, mentions } = statement;
    this.leavesState ||= statement.temporary || kind === 'session' || kind === 'other';
    const created = output ?? (kind.startsWith('create') ? target?.table : undefined);
    const gap = this.#gapIn(statement) ?? (await this.#dependsOnData(statement));
    const obstacle = gap ? await this.#skip(statement, gap) : await this.#attempt(statement, output);
    if (obstacle) {
      if (created !== undefined) this.lost.add(created);
      if (kind === 'alter') for (const { table } of mentions) this.lost.add(table);
      if (kind === 'other') this.#catalog.missingDefinitions.push(this.#words(statement));
    } else if (created !== undefined) {
      this.lost.delete(created);
    }
    return obstacle ?? this.#followTransaction(statement);
  }

  /** Transactions are not played, because a refusal would abort them. So a rollback undoes nothing here. */
  #followTransaction(statement: Statement): Obstacle | undefined {
    const { kind, mentions, target } = statement;
    if (target && kind.startsWith('create')) this.#reshaped.add(target.table);
    if (kind === 'alter' || kind === 'drop') for (const { table } of mentions) this.#reshaped.add(table);
    if (kind !== 'transaction') return undefined;
    const undone = /^(rollback|abort)/.test(this.#words(statement)) ? [...this.#reshaped] : [];
    this.#reshaped.clear();
    for (const table of undone) this.lost.add(table);
    return undone.length > 0 ? { reason: 'it rolls back a change of columns' } : undefined;
  }

  #text({ start, end }: Span): string {
    return this.#sql.slice(start, end);
  }

  /** In lower case, without comments, and with one space between tokens. */
  #words(span: Span): string {
    return normalizeSql(this.#text(span), 'duckdb').toLowerCase();
  }

  #gapIn(statement: Statement): string | undefined {
    const { kind, target } = statement;
    if (kind === 'drop') return undefined;
    for (const { table, start } of statement.mentions) {
      if (kind.startsWith('create') && start === target?.start) continue;
      if (this.lost.has(table)) return `the columns of ${table} are not known`;
      const reason = this.#catalog.unknown.get(table);
      if (reason) return reason;
    }
    if (this.#skippedVariable && /getvariable/i.test(this.#text(statement)))
      return 'it uses a variable that a query sets';
    return undefined;
  }

  /** A PIVOT without IN makes a column of each value in the data, and is no plain query to the parser. */
  async #dependsOnData(statement: Statement): Promise<string | undefined> {
    const hasPivot = /\bpivot(_wider)?\b/i;
    if (!hasPivot.test(this.#text(statement)) || !hasPivot.test(this.#words(statement))) return undefined;
    const query = quoteLiteral(this.#text(queryOf(this.#sql, statement) ?? statement), 'duckdb');
    const { rows } = await this.#catalog.sandbox.ask('rows', `select json_serialize_sql(${query})::varchar`);
    const tree = String(rows?.[0]?.[0]);
    const isFixed = tree.startsWith('{"error":false') && !/"pivot_enum":"[^"]/.test(tree);
    return isFixed ? undefined : 'the columns of its PIVOT depend on the data';
  }

  async #attempt(statement: Statement, output: string | undefined): Promise<Obstacle | undefined> {
    if (output !== undefined) return this.#createEmpty(statement, quoteTable(output, 'duckdb'), statement);
    switch (statement.kind) {
      case 'query':
      case 'modify':
        return this.#send(statement, 'bind');
      case 'create-table':
      case 'create-view':
        return this.#create(statement);
      case 'alter':
        return this.#send(statement, 'run');
      case 'drop': {
        // What it drops may exist only in the warehouse.
        const obstacle = await this.#send(statement, 'run');
        return obstacle && 'refusal' in obstacle && obstacle.refusal.type === 'Parser' ? obstacle : undefined;
      }
      case 'transaction':
        return this.#send(statement, 'parse');
      default:
        return this.#other(statement);
    }
  }

  async #create(statement: Statement): Promise<Obstacle | undefined> {
    const query = queryOf(this.#sql, statement);
    if (!query) return this.#send(statement, 'run');
    const head = this.#text({ start: statement.start, end: query.start });
    if (statement.kind === 'create-table')
      return this.#send(statement, 'run', { start: statement.start, end: query.end }, '', '\nwith no data');
    // A real view follows the columns of a table that is altered later.
    if (this.#hasAlter || /\brecursive\s+view\b/i.test(head)) return this.#send(statement, 'run');
    // A view over an empty table of its columns spares each reader from binding the whole chain again.
    const shadow = this.#catalog.shadowTable();
    const obstacle = await this.#createEmpty(statement, shadow, query);
    const headOnly = { start: statement.start, end: query.start };
    return obstacle ?? this.#send(statement, 'run', headOnly, '', `from ${shadow}`);
  }

  #createEmpty(statement: Statement, table: string, query: Span): Promise<Obstacle | undefined> {
    return this.#send(statement, 'run', query, `create or replace table ${table} as `, '\nwith no data');
  }

  async #other(statement: Statement): Promise<Obstacle | undefined> {
    const words = this.#words(statement);
    const runsQuery = /\b(select|from)\b/.test(words.replace(/'[^']*'/g, ''));
    if (words.startsWith('set variable') && runsQuery) {
      this.#skippedVariable = true;
      this.#skippedSetting = true;
      return this.#send(statement, 'parse');
    }
    if (/^(use|set variable|set (local |session )?(schema|search_path))\b/.test(words))
      return this.#send(statement, 'run');
    if (statement.kind === 'session' || statement.kind === 'setting' || /^(force )?install /.test(words)) {
      const isExtension = /^(load|install|force) /.test(words);
      const isPlain = (isExtension ? PLAIN_EXTENSION : PLAIN_SETTING).test(words);
      this.#skippedSetting ||= !isPlain;
      this.#catalog.hasExtensions ||= isExtension && !isPlain;
      return this.#send(statement, 'parse');
    }
    const definition = DEFINITION.exec(words);
    if (definition?.[3] === 'type' && runsQuery) return this.#skip(statement, 'its type depends on the data');
    if (words.startsWith('create schema ')) {
      // The schemas of a transform's tables are there before it starts.
      const obstacle = await this.#send(statement, 'run');
      return obstacle && 'refusal' in obstacle ? obstacle : undefined;
    }
    if (definition || OTHER_DDL.test(words)) return this.#send(statement, 'run');
    if (/^(analy[sz]e|vacuum|(force )?checkpoint)\b/.test(words)) return this.#send(statement, 'parse');
    if (words.startsWith('copy (')) return this.#send(statement, 'bind');
    return this.#skip(statement, `check does not execute ${words.split(' ')[0]?.toUpperCase()}`);
  }

  /** What cannot be bound still has its syntax checked. */
  async #skip(statement: Statement, reason: string): Promise<Obstacle> {
    const obstacle = await this.#send(statement, 'parse');
    return obstacle && 'refusal' in obstacle ? obstacle : { reason };
  }

  /** Sends a span of the statement, between words of our own. */
  async #send(
    statement: Statement,
    action: Action,
    span: Span = statement,
    before = '',
    after = '',
  ): Promise<Obstacle | undefined> {
    const { refusal } = await this.#catalog.sandbox.ask(action, before + this.#text(span) + after);
    if (!refusal) return undefined;
    // Only the statement as written can have a syntax error.
    if (refusal.type === 'Parser' && action !== 'parse')
      return this.#skip(statement, 'check cannot bind this form of statement');
    const reason = doubtAbout(refusal, this.#catalog);
    if (reason) return { reason };
    const isBeyondDoubt = refusal.type === 'Parser' || unknownName(refusal) !== undefined;
    if (this.#skippedSetting && !isBeyondDoubt)
      return { reason: 'it changes a setting, which check does not' };
    const within =
      refusal.offset === undefined ? this.#guessOffset(refusal, span) : refusal.offset - before.length;
    return { refusal, statement, offset: Math.min(span.start + Math.max(0, within), span.end - 1) };
  }

  /** Some errors come without a position, but name a column. */
  #guessOffset(refusal: Refusal, span: Span): number {
    const column = unknownName(refusal)?.replace(/[^\p{L}\p{N}_]/gu, '.');
    if (column === undefined) return 0;
    const code = this.#text(span).replace(/--.*|'[^']*'/g, (skipped) => ' '.repeat(skipped.length));
    const clause = /side of join/.test(refusal.message) ? 'using\\s*\\([^)]{0,500}' : '';
    return code.search(new RegExp(`(?<=${clause})(?<!\\w)${column}(?!\\w)`, 'iu'));
  }
}
