import { type Alias, type Document, isAlias, isMap, isScalar, isSeq, type Node, type Scalar } from 'yaml';
import { messageOf } from '../../../diagnostics/failure.ts';
import { type Outline, type ParsedYaml, parseCommonYaml } from './common.ts';
import { MAX_DEPTH, readDocument, tooDeep, YamlError } from './document.ts';

/** What a value is for, which decides how much of its spelling matters. */
type Role = 'setting' | 'variable' | 'unit-test' | 'cell';

/** What aliases may add to a file. */
const MAX_ALIASED = { values: 1_000_000, characters: 50_000_000 };
const QUOTE_STAR = 'Put a value that starts with * in quotes.';
const SYNTAX_HELP: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_ALIAS: QUOTE_STAR,
};

/** Throws a `YamlError`. `isVariable` says that the text is the value of a template variable. */
export function parseYaml(text: string, isVariable = false): ParsedYaml {
  return parseCommonYaml(text) ?? parseAnyYaml(text, isVariable);
}

/** Like `parseYaml`, but always with the `yaml` package. */
export function parseAnyYaml(text: string, isVariable = false): ParsedYaml {
  checkCharacters(text);
  const document = readDocument(text);
  checkSyntax(document, text);
  const outline = new Outliner().of(document.contents, undefined, isVariable ? 'variable' : 'setting', 0);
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
}

function checkSyntax({ errors: [problem] }: Document, text: string): void {
  if (!problem) return;
  const [offset] = problem.pos;
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
  let help = /: \*/.test(line) ? QUOTE_STAR : SYNTAX_HELP[problem.code];
  if (text[offset] === '@') help = 'Put a value that starts with @ in quotes, as in schedule: "@daily".';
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

/** How much a value holds, with its aliases written out. */
interface Size {
  values: number;
  characters: number;
}

/**
 * Walks a document once. It puts each anchor's value in the place of its aliases, since the parser would search
 * the whole document for each, and counts what they add.
 */
class Outliner {
  /** Only those that are complete, so that an alias inside its own anchor is refused too. */
  readonly #anchors = new Map<string, Size & { node: unknown; levels: number }>();
  readonly #seen: Size = { values: 0, characters: 0 };
  readonly #aliased: Size = { values: 0, characters: 0 };
  /** The greatest depth within the value that is being walked. */
  #deepest = 0;

  of(node: unknown, key: unknown, role: Role, depth: number): Outline {
    const offset = offsetOf(node) ?? offsetOf(key) ?? 0;
    const anchor = (node as Scalar | null)?.anchor;
    if (anchor) this.#anchors.delete(anchor);
    const { values, characters } = this.#seen;
    const deepestBefore = this.#deepest;
    this.#deepest = depth;
    this.#seen.values++;
    if (isScalar(node)) {
      keepSpelling(node, role);
      this.#seen.characters += node.source?.length ?? 0;
    } else if (isAlias(node)) {
      this.#countAlias(node, offset, depth);
    }
    const parts = this.#partsOf(node, offset, role, depth + 1);
    if (anchor) {
      const size = { values: this.#seen.values - values, characters: this.#seen.characters - characters };
      this.#anchors.set(anchor, { ...size, node, levels: this.#deepest - depth });
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return { value: offset, key: offsetOf(key) ?? offset, parts };
  }

  #partsOf(node: unknown, offset: number, role: Role, depth: number): Outline['parts'] {
    if (!isSeq(node) && !isMap(node)) return undefined;
    const parts = new Map<string, Outline>();
    if (isSeq(node)) {
      for (const [index, item] of node.items.entries()) {
        parts.set(String(index), this.of(item, null, role, depth));
        node.items[index] = this.#resolved(item);
      }
      return parts;
    }
    for (const pair of node.items) {
      const name = nameOf(pair.key, offset);
      if (parts.has(name)) {
        throw new YamlError(offsetOf(pair.key) ?? offset, 'this key is given twice', 'Keep one of the two.');
      }
      this.#seen.characters += name.length;
      parts.set(name, this.of(pair.value, pair.key, roleUnder(name, role, depth), depth));
      pair.value = this.#resolved(pair.value);
    }
    return parts;
  }

  #resolved(node: unknown): unknown {
    return isAlias(node) ? this.#anchors.get(node.source)?.node : node;
  }

  #countAlias({ source }: Alias, offset: number, depth: number): void {
    const anchored = this.#anchors.get(source);
    if (!anchored) {
      throw new YamlError(offset, 'this is not valid YAML: this alias has no anchor before it', QUOTE_STAR);
    }
    this.#deepest = depth + anchored.levels;
    if (this.#deepest > MAX_DEPTH) throw tooDeep(offset);
    for (const measure of ['values', 'characters'] as const) {
      this.#seen[measure] += anchored[measure];
      this.#aliased[measure] += anchored[measure];
      if (this.#aliased[measure] <= MAX_ALIASED[measure]) continue;
      const message =
        'with its aliases written out, this file is past the limit of 1,000,000 values or 50 MB';
      throw new YamlError(offset, message, 'Look for anchors whose values repeat other anchors.');
    }
  }
}

function roleUnder(key: string, outer: Role, depth: number): Role {
  if (outer === 'variable' || outer === 'cell') return outer;
  if (key === 'vars') return 'variable';
  // A command's arguments keep their spelling, as cells do.
  if (key === 'command' && depth === 1) return 'cell';
  if (outer === 'unit-test' && (key === 'given' || key === 'expect')) return 'cell';
  return key === 'unit_tests' && depth === 1 ? 'unit-test' : outer;
}

function nameOf(key: unknown, mapOffset: number): string {
  if (!isScalar(key)) {
    throw new YamlError(mapOffset, 'YAML reads {{ as a mapping', `Quote the value: '{{ env "NAME" }}'.`);
  }
  keepSpelling(key, 'setting');
  return String(key.value);
}

/**
 * Numbers that would lose digits, such as 01234 or a long id, stay text. So does a variable such as 100.0,
 * since dividing by 100 means something else in SQL. A unit test's cell loses nothing, as it may be for a text column.
 */
function keepSpelling(node: Scalar, role: Role): void {
  const { value, source = '' } = node;
  if (role === 'cell' && value !== null && String(value) !== source) node.value = source;
  if (typeof value !== 'number' || String(value) === source) return;
  const isDecimal = role === 'variable' && value !== 0 && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(source);
  if (isDecimal || /^-?(0\d+|\d{16,})$/.test(source)) node.value = source;
}
