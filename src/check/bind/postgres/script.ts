import {
  applyEdits,
  type Edit,
  findColumn,
  queryOf,
  quoteTable,
  type Span,
  type Statement,
  tokensOf,
} from '../../../sql/index.ts';
import { type Action, firstLine, type Refusal } from '../../sandbox.ts';
import { NO_ROWS, type Obstacle, ScriptBinder } from '../script.ts';
import { type PostgresCatalog, successorOf } from './catalog.ts';
import { partialInputs, passesColumnsOn, tablesThatMayHave } from './partial.ts';
import {
  dependsOnKeys,
  dependsOnShape,
  doubtAbout,
  helpFor,
  isDuplicate,
  mayBeOlderSyntax,
  offeredColumns,
  UNDEFINED_COLUMN,
  unknownColumn,
} from './refusals.ts';

/** Objects that later statements may need, or that name columns, and whose creation executes nothing. */
const CREATED_OBJECTS = new Set(
  'schema function procedure type domain sequence index policy collation extension'.split(' '),
);
const MAINTENANCE_VERBS = new Set([
  'analyze',
  'analyse',
  'vacuum',
  'checkpoint',
  'lock',
  'cluster',
  'reindex',
]);
/** These change how SQL is read. Others, but for the search path, change only how it executes. */
const READING_SETTINGS = new Set([
  'standard_conforming_strings',
  'check_function_bodies',
  'transform_null_equals',
  'array_nulls',
]);
const FILE_REASON = 'it reads or writes a file, which check does not';

const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
const dropTable = (table: string) => `drop table if exists ${quoteTable(table, 'postgres')} cascade;`;

export class PostgresBinder extends ScriptBinder<PostgresCatalog> {
  /** Set once the script has done something, not followed here, after which any name may mean something else. */
  #doubt: string | undefined;

  protected async bindByKind(statement: Statement, output: string | undefined) {
    if (output !== undefined) return this.#createFrom(statement, output, statement, []);
    switch (statement.kind) {
      case 'query':
        return statement.onlyCalls ? this.#call(statement) : this.send(statement, 'bind');
      case 'modify':
        return statement.verb === 'copy' ? this.skip(statement, FILE_REASON) : this.send(statement, 'bind');
      case 'create-table':
      case 'create-view':
        return this.#create(statement);
      case 'alter':
        return this.#alter(statement);
      case 'drop':
        return this.#drop(statement);
      case 'transaction':
        return this.send(statement, 'parse');
      case 'session':
      case 'setting':
        return this.#setting(statement);
      default:
        return this.#other(statement);
    }
  }

  /** For a bare query, and for SELECT INTO, whose `edits` take out its INTO. */
  async #createFrom(statement: Statement, table: string, query: Span, edits: Edit[]) {
    const { name, takeOver } = successorOf(table);
    const readsItself = statement.mentions.some((one) => one.table === table && one.role === 'source');
    const [before, after] = readsItself
      ? [`create table ${name} as `, `;${dropTable(table)}${takeOver}`]
      : [`${dropTable(table)}create table ${quoteTable(table, 'postgres')} as `, ''];
    const wrapping = [insert(query.start, before), insert(query.end, NO_ROWS + after)];
    const text = applyEdits(this.sql, query, edits).text;
    return this.#sendCreation(statement, table, text, [...wrapping, ...edits]);
  }

  async #create(statement: Statement): Promise<Obstacle | undefined> {
    const { kind, start, end, target, orReplace, ifNotExists, modifiers } = statement;
    if (!target) return this.skip(statement, 'the name of its table is not known');
    const { table } = target;
    if (statement.verb !== 'create') {
      const into = this.#findWord('into', statement) ?? start;
      return this.#createFrom(statement, table, statement, [{ start: into, end: target.end, text: ' ' }]);
    }
    const query = queryOf(statement);
    const isMaterialized = modifiers?.includes('materialized');
    const edits: Edit[] = [];
    if (query && (kind === 'create-table' || isMaterialized))
      edits.push({ start: query.end, end, text: NO_ROWS });
    edits.push(...this.catalog.makeWay(statement), ...this.#outlastCommit(statement));
    if (kind === 'create-view') {
      const { name, takeOver } = successorOf(table);
      const view = this.text(target);
      const drop = `drop ${isMaterialized ? 'materialized view' : 'view'} ${view}`;
      if (orReplace) edits.push({ ...orReplace, text: '' });
      edits.push(insert(start, dropTable(table)));
      edits.push(insert(end, `\n;create table ${name} (like ${view});${drop};${takeOver}`));
    } else if (!orReplace && !ifNotExists) {
      // It is there already if it is listed under `sources`, or if this is the second branch of the script.
      edits.push(insert(start, dropTable(table)));
    }
    return this.#sendCreation(statement, table, query && this.text(query), edits);
  }

  /** We open no transaction, so ON COMMIT DROP would take the table away at once. */
  #outlastCommit({ temporary, start, end, queryStart = end }: Statement): Edit[] {
    const commit = temporary ? this.#findWord('commit', { start, end: queryStart }) : undefined;
    const drop = commit && this.#findWord('drop', { start: commit, end: queryStart });
    return drop ? [{ start: drop, end: drop + 'drop'.length, text: 'preserve rows' }] : [];
  }

  #findWord(word: string, span: Span): number | undefined {
    return findColumn(this.sql, span, 'postgres', { column: word, inUsing: false });
  }

  /** Also notes whether the new table has all of its columns. */
  async #sendCreation(statement: Statement, table: string, query: string | undefined, edits: Edit[]) {
    const { catalog } = this;
    const inputs = partialInputs(catalog, statement);
    const source = catalog.partial.get(inputs[0] ?? '');
    const mayCopy = source !== undefined && this.#takesAllColumns(statement);
    const isPartial = mayCopy && (query === undefined || (await passesColumnsOn(catalog, inputs, query)));
    const obstacle = await this.send(statement, 'run', edits);
    if (obstacle) return obstacle;
    const viaFunction = query !== undefined && (await this.#mayCopyThroughFunction(statement));
    if (isPartial) catalog.partial.set(table, source);
    else if (viaFunction) catalog.partial.set(table, table);
    else if (!statement.ifNotExists) catalog.partial.delete(table);
    return undefined;
  }

  /** It may say yes for a product or a `count(*)`. TABLE, LIKE and INHERITS are references. */
  #takesAllColumns(statement: Statement): boolean {
    const hasStar = tokensOf(this.text(statement), 'postgres').some(({ text }) => text === '*');
    return hasStar || statement.mentions.some(({ role }) => role === 'reference');
  }

  async #mayCopyThroughFunction(statement: Statement): Promise<boolean> {
    if (!this.catalog.hasFunctions || !this.#takesAllColumns(statement)) return false;
    return (await this.catalog.functionOfRows(this.words(statement))) !== undefined;
  }

  /** A function that is called for its effects may add columns to what the script has made. */
  #call(statement: Statement): Promise<Obstacle | undefined> {
    if (this.words(statement).has('set_config')) {
      this.#doubt = 'it changes a setting, which check does not';
      return this.skip(statement, this.#doubt);
    }
    for (const { target, start } of this.script.statements) {
      if (start < statement.start && target?.role === 'create' && !this.catalog.partial.has(target.table))
        this.catalog.partial.set(target.table, target.table);
    }
    return this.send(statement, 'bind');
  }

  async #alter(statement: Statement): Promise<Obstacle | undefined> {
    const { start, object, target, mentions } = statement;
    if (!target && !CREATED_OBJECTS.has(object ?? '')) return this.#unexecuted(statement);
    const edits = target && object === 'view' ? [{ start, end: target.start, text: 'alter table ' }] : [];
    const obstacle = await this.send(statement, 'run', edits);
    const renamed = mentions.find(({ role }) => role === 'new-name' || role === 'new-schema');
    if (obstacle || !target || !renamed) return obstacle;
    const { partial } = this.catalog;
    const source = partial.get(target.table);
    if (source === undefined) partial.delete(renamed.table);
    else partial.set(renamed.table, source);
    return undefined;
  }

  /** Only a syntax error counts, because what it drops may exist in the warehouse alone. */
  async #drop(statement: Statement): Promise<Obstacle | undefined> {
    const obstacle = await this.send(statement, 'parse');
    if (obstacle) return obstacle;
    const tables = statement.mentions.filter(({ role }) => role === 'drop');
    if (tables.length > 0)
      await this.catalog.sandbox.ask('run', tables.map(({ table }) => dropTable(table)).join(''));
    // We create each schema once, so it must stay.
    else if (statement.object !== 'schema') await this.catalog.sandbox.ask('run', this.text(statement));
    return undefined;
  }

  #setting(statement: Statement): Promise<Obstacle | undefined> {
    const { setting = '' } = statement;
    if (READING_SETTINGS.has(setting)) this.#doubt = 'it changes a setting, which check does not';
    if (!['search_path', 'schema', 'all'].includes(setting)) return this.send(statement, 'parse');
    this.leavesState = true;
    // We open no transaction, and outside one SET LOCAL does nothing.
    const name = this.#findWord(setting, statement);
    const edits =
      name === undefined ? [] : [{ start: statement.start, end: name, text: `${statement.verb} ` }];
    return this.send(statement, 'run', edits);
  }

  async #other(statement: Statement): Promise<Obstacle | undefined> {
    const { verb, object = '' } = statement;
    if (verb === 'create' && CREATED_OBJECTS.has(object)) {
      this.catalog.hasFunctions ||= object === 'function';
      return this.send(statement, 'run');
    }
    if (verb === 'grant' || verb === 'revoke') return this.send(statement, 'run');
    if (verb === 'comment')
      return this.send(statement, this.words(statement).has('column') ? 'run' : 'parse');
    if (MAINTENANCE_VERBS.has(verb)) return this.send(statement, 'parse');
    if (verb === 'copy') return this.skip(statement, FILE_REASON);
    return this.#unexecuted(statement);
  }

  #unexecuted(statement: Statement): Promise<Obstacle> {
    const { verb, object } = statement;
    const reason = `check does not execute ${[verb, object].join(' ').trim().toUpperCase()}`;
    if (['do', 'call', 'execute', 'rollback'].includes(verb)) this.#doubt = reason;
    return this.skip(statement, reason);
  }

  protected async send(
    statement: Statement,
    action: Action,
    edits: Edit[] = [],
  ): Promise<Obstacle | undefined> {
    const { orReplace, kind } = statement;
    const isOurs = action === 'parse' && orReplace && (kind === 'create-table' || kind === 'create-view');
    const { text, originalOffset } = applyEdits(
      this.sql,
      statement,
      isOurs ? [{ ...orReplace, text: '' }] : edits,
    );
    const { refusal } = await this.catalog.sandbox.ask(action, text);
    // We create schemas beforehand, and a run lets an increment state its indexes and policies again.
    if (!refusal || (kind === 'other' && isDuplicate(refusal))) return undefined;
    if (refusal.type === 'Limit') return { reason: refusal.message };
    // Our edits may have caused a syntax error, so we report one only if the statement as written has it.
    if (refusal.type === 'Parser' && action !== 'parse')
      return (await this.send(statement, 'parse')) ?? { reason: 'check cannot bind this form of statement' };

    const column = unknownColumn(refusal);
    const found =
      refusal.offset === undefined
        ? this.findName(statement, column, refusal.message.includes('USING clause'))
        : originalOffset(refusal.offset);
    const offset = Math.min(found, statement.end - 1);
    const reason = await this.#doubtAbout(refusal, statement, offset);
    if (reason) return { reason };
    const candidates = offeredColumns(refusal);
    const inputs = column === undefined ? [] : partialInputs(this.catalog, statement);
    const tables = await tablesThatMayHave(this.catalog, inputs, column ?? '', {
      action,
      sql: text,
      refusal,
    });
    const message = firstLine(refusal.message);
    return { statement, offset, message, help: helpFor(refusal), column, candidates, mayBeIn: tables };
  }

  async #doubtAbout(refusal: Refusal, statement: Statement, offset: number): Promise<string | undefined> {
    const words = this.words(statement);
    const summary = firstLine(refusal.message);
    const versioned = `it may depend on the version of PostgreSQL: ${summary}`;
    if (refusal.type === 'Parser') {
      const before = this.sql.slice(statement.start, offset);
      if (mayBeOlderSyntax(refusal, words, before)) return versioned;
      const changesStrings = this.script.statements.some(
        ({ setting }) => setting === 'standard_conforming_strings',
      );
      return changesStrings ? this.#doubt : undefined;
    }
    const doubt = this.#doubt ?? doubtAbout(refusal);
    if (doubt) return doubt;
    // The columns of the system's tables differ from version to version.
    if ([...words].some((word) => word.startsWith('pg_') || word === 'information_schema')) return versioned;
    const unsure = `it may rely on columns or keys that check does not know: ${summary}`;
    // The tables of a function in PL/pgSQL are not among the statement's mentions.
    if (statement.object === 'function' || statement.object === 'procedure') {
      if (statement.mentions.length === 0 || words.has('plpgsql')) return unsure;
    }
    if (this.catalog.hasFunctions && (await this.catalog.functionOfRows(words))) return unsure;
    const inputs = partialInputs(this.catalog, statement);
    if (inputs.length === 0) return undefined;
    if (refusal.type === UNDEFINED_COLUMN) return unknownColumn(refusal) === undefined ? unsure : undefined;
    const isPositional = this.#takesAllColumns(statement) || inputs.includes(statement.target?.table ?? '');
    return dependsOnKeys(refusal) || (dependsOnShape(refusal) && isPositional) ? unsure : undefined;
  }
}
