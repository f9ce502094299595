import { type Document, isAlias, isMap, isScalar, isSeq, type Node, parseDocument, type Scalar } from 'yaml';
import type { DiagnosticCode } from '../diagnostics/diagnostic.ts';
import { messageOf } from '../diagnostics/failure.ts';

/** The offsets of a value, of its key and of its parts. It is kept in place of the far larger syntax tree. */
export interface Outline {
  value: number;
  key: number;
  parts: Map<string, Outline> | undefined;
}

export class YamlError extends Error {
  readonly offset: number;
  readonly help: string;
  readonly code: DiagnosticCode;

  constructor(offset: number, message: string, help: string, code: DiagnosticCode = 'invalid-config') {
    super(message);
    this.offset = offset;
    this.help = help;
    this.code = code;
  }
}

const MAX_BRACKET_DEPTH = 1000;
const QUOTE_STAR = 'Put a value that starts with * in quotes.';
const SYNTAX_HELP: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_ALIAS: QUOTE_STAR,
};

/** Throws a `YamlError`. `isVariable` says that the text is the value of a template variable. */
export function parseYaml(text: string, isVariable = false): { value: unknown; outline: Outline } {
  checkCharacters(text);
  // The parser's own check for repeated keys takes quadratic time.
  const options = { prettyErrors: false, merge: true, uniqueKeys: false, logLevel: 'error' } as const;
  const document = parseDocument(text, options);
  checkSyntax(document, text);
  const outline = outlineOf(document.contents, undefined, isVariable, new Set());
  try {
    return { value: document.toJS(), outline };
  } catch (cause) {
    const message = `this is not valid YAML: ${messageOf(cause)}`;
    throw new YamlError(Math.max(text.indexOf('*'), 0), message, 'Write the values out.');
  }
}

function checkCharacters(text: string): void {
  const nul = text.indexOf('\0');
  if (nul >= 0) {
    throw new YamlError(nul, 'this file holds a NUL character', 'Save it as UTF-8 text; it may be UTF-16.');
  }
  const pasted = /^(?:[ \w-]*:| *-?)\u00a0/m.exec(text);
  if (pasted) {
    const help = 'It comes with text pasted from a web page. Type ordinary spaces instead.';
    throw new YamlError(pasted.index + pasted[0].length - 1, 'YAML takes no no-break space here', help);
  }
  let depth = 0;
  for (const { 0: bracket, index } of text.length > MAX_BRACKET_DEPTH ? text.matchAll(/[[\]{}]/g) : []) {
    depth += bracket === '[' || bracket === '{' ? 1 : -1;
    if (depth <= MAX_BRACKET_DEPTH) continue;
    const message = 'brackets are nested past the limit of 1,000 levels';
    throw new YamlError(index, message, 'Close them, or flatten the value.', 'limit-exceeded');
  }
}

function checkSyntax({ errors: [problem] }: Document, text: string): void {
  if (!problem) return;
  const [offset] = problem.pos;
  if (problem.code === 'MULTIPLE_DOCS') {
    const help = 'Remove the `---` line, so that the file is one document.';
    throw new YamlError(offset, 'a second YAML document starts here', help);
  }
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
  const help = /: \*/.test(line) ? QUOTE_STAR : SYNTAX_HELP[problem.code];
  throw new YamlError(
    offset,
    // After a colon the parser quotes the text, which may be a password.
    `this is not valid YAML: ${problem.message.split(': ')[0]}`,
    help ?? 'Check the indentation, quotes and brackets here and just above.',
  );
}

function offsetOf(node: unknown): number | undefined {
  return (node as Node | null | undefined)?.range?.[0];
}

/** `anchors` holds those that are complete, so that an alias inside its own anchor is refused too. */
function outlineOf(node: unknown, key: unknown, isVariable: boolean, anchors: Set<string>): Outline {
  const offset = offsetOf(node) ?? offsetOf(key) ?? 0;
  const anchor = (node as Scalar | null)?.anchor;
  if (anchor) anchors.delete(anchor);
  let parts: Outline['parts'];
  if (isScalar(node)) {
    keepSpelling(node, isVariable);
  } else if (isAlias(node) && !anchors.has(node.source)) {
    throw new YamlError(offset, 'this is not valid YAML: this alias has no anchor before it', QUOTE_STAR);
  } else if (isSeq(node)) {
    parts = new Map();
    for (const item of node.items) parts.set(String(parts.size), outlineOf(item, null, isVariable, anchors));
  } else if (isMap(node)) {
    parts = new Map();
    for (const pair of node.items) {
      const name = nameOf(pair.key, offset);
      if (parts.has(name)) {
        throw new YamlError(offsetOf(pair.key) ?? offset, 'this key is given twice', 'Keep one of the two.');
      }
      parts.set(name, outlineOf(pair.value, pair.key, isVariable || name === 'vars', anchors));
    }
  }
  if (anchor) anchors.add(anchor);
  return { value: offset, key: offsetOf(key) ?? offset, parts };
}

function nameOf(key: unknown, mapOffset: number): string {
  if (!isScalar(key)) {
    throw new YamlError(mapOffset, 'YAML reads {{ as a mapping', `Quote the value: '{{ env "NAME" }}'.`);
  }
  keepSpelling(key, false);
  return String(key.value);
}

/**
 * Numbers that would lose digits, such as 01234 or a long id, stay text. So does a variable such as 100.0,
 * since dividing by 100 means something else in SQL.
 */
function keepSpelling(node: Scalar, isVariable: boolean): void {
  const { value, source = '' } = node;
  if (typeof value !== 'number' || String(value) === source) return;
  const isDecimal = isVariable && value !== 0 && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(source);
  if (isDecimal || /^-?(0\d+|\d{16,})$/.test(source)) node.value = source;
}
