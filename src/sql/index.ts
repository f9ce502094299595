export { findCalls } from './calls.ts';
export { type ColumnChange, columnChanges } from './column-changes.ts';
export { rulesOf } from './dialects/index.ts';
export type { DialectRules } from './dialects/rules.ts';
export { escapedWithin } from './lex/quotes.ts';
export {
  columnsAfter,
  findColumn,
  normalizeSql,
  type Token,
  tokenAt,
  tokenStarts,
  tokensOf,
  withoutLeadingCasts,
  wordsIn,
} from './lex/words.ts';
export { tablesMadeBy } from './made-tables.ts';
export {
  nameParts,
  printPart,
  quoteColumn,
  quoteIdentifier,
  quoteLiteral,
  quoteTable,
  storedPart,
} from './names/identifiers.ts';
export { tableName, tableNamed } from './names/namespace.ts';
export { outputQuery, queryOf, rowQueries } from './output-query.ts';
export { applyEdits, type Edit, type EditedSql, rewriteTables } from './rewrite.ts';
export { readScript } from './script.ts';
export { NO_TRANSACTION_HELP, refusedInTransaction } from './statements/transactions.ts';
export {
  assignments,
  comparableProperty,
  type Properties,
  propertyValue,
  tableClauses,
  withClause,
  withoutLocations,
} from './table-clauses.ts';
export { secretsIn } from './text/secrets.ts';
export { isTypeName } from './text/type-name.ts';
export type * from './types.ts';
