/// <reference types="handlebars" />
import { createRequire } from 'node:module';
import type { Place } from '../diagnostics/diagnostic.ts';
import { messageOf, UsageError } from '../diagnostics/failure.ts';
import type { SourceFile } from '../diagnostics/source.ts';
import { IMPORT_DBT } from '../diagnostics/words.ts';

export class TemplateError extends UsageError {
  readonly place: Place;

  constructor(place: Place, message: string, help: string | undefined) {
    super(message, help);
    this.place = place;
  }
}

export const NOT_A_TEMPLATE =
  'If these braces are SQL, write \\{{ for them, or set `template: false` in the YAML of this file.';

// Loaded on first use, since most projects have few templates or none.
const require = createRequire(import.meta.url);
/** Only the parser: the whole package, with its compiler and source maps, is slow to load. */
const PARSER_MODULE = 'handlebars/dist/cjs/handlebars/compiler/base.js';
type Parser = Pick<typeof Handlebars, 'parse'> & { parser: { lexer: { matched: string; match: string } } };
let handlebars: Parser | undefined;
// The syntax tree takes a kilobyte for each expression, and nesting takes the parser quadratic time.
const MAX_EXPRESSIONS = 50_000;
const MAX_DEPTH = 100;

export function parseTemplate(source: SourceFile): hbs.AST.Program {
  const unclosed = scan(source);
  handlebars ??= require(PARSER_MODULE) as Parser;
  try {
    return handlebars.parse(source.text);
  } catch (cause) {
    const { matched, match } = handlebars.parser.lexer;
    if (unclosed === undefined || !/got 'EOF'$/.test(messageOf(cause))) {
      throw syntaxError(source, cause, matched.length - match.length);
    }
    const help = 'End each {{#if}} with {{/if}} and each {{#each}} with {{/each}}.';
    throw new TemplateError(source.placeAt(unclosed), 'this template block is never closed', help);
  }
}

/** Refuses a template that is past a limit. Gives the offset of the innermost block that stays open. */
function scan(source: SourceFile): number | undefined {
  const open: { offset: number; depth: number }[] = [];
  let count = 0;
  for (const { 1: sign, 2: body = '', index } of source.text.matchAll(/\{\{~?\s*([#/!]|else )?([^}]*)/g)) {
    if (sign === '#') open.push({ offset: index, depth: (open.at(-1)?.depth ?? 0) + 1 });
    else if (sign === '/') open.pop();
    const block = open.at(-1);
    if (block && sign === 'else ') block.depth++;
    const calls = sign !== '!' && body.length > MAX_DEPTH ? body.split('(', MAX_DEPTH + 2).length - 1 : 0;
    const isTooDeep = Math.max(block?.depth ?? 0, calls) > MAX_DEPTH;
    if (++count <= MAX_EXPRESSIONS && !isTooDeep) continue;
    const message = `this template is past the limit of ${isTooDeep ? '100 levels' : '50,000 expressions'}`;
    throw new TemplateError(source.placeAt(index), message, `Split it. ${NOT_A_TEMPLATE}`);
  }
  return open.at(-1)?.offset;
}

/** A call such as `{{ dbt_utils.star(...) }}`, a filter such as `{{ x | upper }}`, or Jinja's `{{-`. */
function looksLikeJinja(text: string, offset: number): boolean {
  return /^\{\{(?:-\s|-?\s*[a-z_][\w.]*\s*[(|])/i.test(text.slice(offset, offset + 200));
}

const INSTEAD_OF_CALL = new Map([
  ['ref', "Write the table's name, as in `from orders`: links are found in the SQL."],
  ['source', "Write the table's name, as in `from raw.orders`."],
  ['config', 'Put these settings in a YAML file of the same name beside this one.'],
  ['var', 'Write {{ vars.x }} for a variable.'],
  ['env_var', 'Write {{ env "NAME" }} for an environment variable.'],
]);

function jinjaHelp(text: string, offset: number): string {
  const call = /^\{\{-?\s*(\w+)\s*\(/.exec(text.slice(offset, offset + 200))?.[1] ?? '';
  const instead =
    INSTEAD_OF_CALL.get(call) ??
    'Name tables directly, write {{ vars.x }} for a variable, and {{> name }} for a macro in macros/name.sql.';
  return `This looks like dbt. ${instead} ${IMPORT_DBT}`;
}

/** `reached` is the offset of the token at which the parser stopped. */
function syntaxError(source: SourceFile, cause: unknown, reached: number): TemplateError {
  const text = messageOf(cause);
  const { lineNumber, column = 0 } = cause as { lineNumber?: number; column?: number };
  if (lineNumber !== undefined) {
    const place = { file: source.file, line: lineNumber, column: column + 1 };
    return new TemplateError(place, text.replace(/ - \d+:\d+$/, ''), 'Close each block with its own name.');
  }
  const offset = Math.max(source.text.lastIndexOf('{{', reached), 0);
  const help = looksLikeJinja(source.text, offset) ? jinjaHelp(source.text, offset) : NOT_A_TEMPLATE;
  return new TemplateError(source.placeAt(offset), 'this is not a valid Handlebars expression', help);
}
