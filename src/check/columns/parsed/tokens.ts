import { type Dialect, tokensOf as sqlTokensOf } from '../../../sql/index.ts';

export interface Token {
  offset: number;
  /** In lower case; only the first character if it is no word. */
  text: string;
}

export function tokensOf(sql: string, dialect: Dialect): Token[] {
  return sqlTokensOf(sql, dialect).map(({ start, text, word, kind }) => ({
    offset: start,
    text: kind === 'other' && word ? word : text.charAt(0).toLowerCase(),
  }));
}
