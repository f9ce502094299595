// Most templates only insert values, and a project uses the same few expressions in all of its files. So Handlebars
// parses each of those once, and not the SQL between them.
import { SourceFile } from '../diagnostics/source.ts';
import { parseTemplate, TemplateError } from './parse.ts';

/** An expression such as `{{ vars.schema }}`, and the offsets between which it stands. */
export interface Insertion {
  node: hbs.AST.MustacheStatement;
  start: number;
  end: number;
}

/** With no sign that starts a block, macro or comment, or that strips or escapes the text around it. */
const PLAIN_EXPRESSION = /(?<!\\)\{\{[\w. "()]{1,100}\}\}(?!\})/y;
/** Handlebars refuses the first, and counts the others as line ends. */
const UNCOMMON_CHARACTER = /[\0\r\u2028\u2029]/;
const MAX_INSERTIONS = 1000;
const MAX_REMEMBERED = 10_000;

const parsed = new Map<string, hbs.AST.MustacheStatement>();

/** Undefined if the template holds anything but text and insertions, or has an error. It must then be parsed whole. */
export function findInsertions(text: string): Insertion[] | undefined {
  const insertions: Insertion[] = [];
  for (let start = text.indexOf('{{'); start >= 0; start = text.indexOf('{{', start + 2)) {
    PLAIN_EXPRESSION.lastIndex = start;
    const expression = PLAIN_EXPRESSION.exec(text)?.[0];
    const node = expression && (parsed.get(expression) ?? parseExpression(expression));
    if (!node || insertions.length === MAX_INSERTIONS) return undefined;
    insertions.push({ node, start, end: start + expression.length });
  }
  return UNCOMMON_CHARACTER.test(text) ? undefined : insertions;
}

function parseExpression(expression: string): hbs.AST.MustacheStatement | undefined {
  try {
    const node = parseTemplate(new SourceFile('', expression)).body[0] as hbs.AST.MustacheStatement;
    if (parsed.size === MAX_REMEMBERED) parsed.clear();
    parsed.set(expression, node);
    return node;
  } catch (cause) {
    if (cause instanceof TemplateError) return undefined;
    throw cause;
  }
}
