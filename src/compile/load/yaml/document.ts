// The `yaml` package builds a document by recursion, which overflows the stack short of our limit on nesting. So a
// deep document is built in layers, each of a depth that is safe.
import {
  Composer,
  CST,
  type Document,
  isCollection,
  isPair,
  Lexer,
  type ParsedNode,
  Parser,
  type YAMLError,
} from 'yaml';
import type { DiagnosticCode } from '../../../diagnostics/diagnostic.ts';

const MAX_BRACKETS = 1000;
/** With room for the keys under which the brackets stand. */
export const MAX_DEPTH = MAX_BRACKETS + 20;
const LAYER_DEPTH = 100;
// The composer's own check for repeated keys takes quadratic time.
const OPTIONS = { merge: true, uniqueKeys: false, logLevel: 'error' } as const;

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

export function tooDeep(offset: number): YamlError {
  const message = 'values are nested past the limit of 1,000 levels';
  return new YamlError(offset, message, 'Close the brackets, or flatten the value.', 'limit-exceeded');
}

/** Gives the text's document, with the errors of all its layers. Throws a `YamlError`. */
export function readDocument(text: string): Document {
  const { tokens, isDeep } = parse(text);
  const [document, second] = isDeep ? composeInLayers(tokens, text.length) : compose(tokens, text.length);
  if (!second || document?.errors.length) return document as Document;
  const help = 'Remove the `---` line, so that the file is one document.';
  throw new YamlError(second.range[0], 'a second YAML document starts here', help);
}

function parse(text: string): { tokens: CST.Token[]; isDeep: boolean } {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let deepest = 0;
  for (const lexeme of new Lexer().lex(text)) {
    const { offset, stack } = parser;
    const before = stack.length;
    tokens.push(...parser.next(lexeme));
    deepest = Math.max(deepest, stack.length);
    if (stack.length > Math.max(before, MAX_BRACKETS) && isPastLimit(stack)) throw tooDeep(offset);
  }
  return { tokens: [...tokens, ...parser.end()], isDeep: deepest > LAYER_DEPTH };
}

function isPastLimit(open: CST.Token[]): boolean {
  const collections = open.filter(CST.isCollection);
  const brackets = collections.filter(({ type }) => type === 'flow-collection').length;
  return brackets > MAX_BRACKETS || collections.length > MAX_DEPTH;
}

function compose(tokens: CST.Token[], end: number, keepSourceTokens = false): Iterable<Document.Parsed> {
  return new Composer({ ...OPTIONS, keepSourceTokens }).compose(tokens, true, end);
}

function composeInLayers(tokens: CST.Token[], end: number): Document.Parsed[] {
  const layers = new Map<CST.Token | undefined, ParsedNode>();
  const errors: YAMLError[] = [];
  // From the innermost outwards, each layer is built apart and leaves an empty collection behind.
  const detach = (token: CST.Token | null | undefined, depth: number) => {
    if (!CST.isCollection(token)) return;
    for (const { key, value } of token.items) for (const part of [key, value]) detach(part, depth + 1);
    if (depth % LAYER_DEPTH !== 0) return;
    const [layer] = compose(
      [{ type: 'document', offset: token.offset, start: [], value: { ...token } }],
      end,
      true,
    );
    if (!layer?.contents) return;
    layers.set(token, layer.contents);
    errors.push(...layer.errors.slice(0, 1));
    token.items = [];
    // The empty collection must end where the real one did, so that later offsets stay right.
    token.offset = layer.contents.range[1];
  };
  for (const token of tokens) if (token.type === 'document') detach(token.value, 1);

  const documents = [...compose(tokens, end, true)];
  documents[0]?.errors.push(...errors.slice(0, 1));
  const pending: unknown[] = documents.map(({ contents }) => contents);
  for (const node of pending) {
    if (!isCollection(node)) continue;
    const layer = layers.get(node.srcToken);
    if (isCollection(layer)) Object.assign(node, { items: layer.items, range: layer.range });
    for (const item of node.items) pending.push(isPair(item) ? item.value : item);
  }
  return documents;
}
