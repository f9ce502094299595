import { Failure, UsageError } from '../diagnostics/failure.ts';
import { SourceFile } from '../diagnostics/source.ts';
import { suggest } from '../diagnostics/suggest.ts';
import { Budget } from './budget.ts';
import { Evaluator, type Scope, type Values } from './evaluate.ts';
import { plain, raw, SafeSql } from './insert.ts';
import { findInsertions, type Insertion } from './insertions.ts';
import { parseTemplate, TemplateError } from './parse.ts';
import { Rendered } from './rendered.ts';

interface Macro {
  file: string;
  sql: string;
}

type Macros = Record<string, Macro>;

const MAX_MACRO_DEPTH = 50;

/** Only macros are rendered often enough to be worth the memory. */
const parsedMacros = new WeakMap<Macro, { source: SourceFile; program: hbs.AST.Program }>();

function parseMacro(macro: Macro) {
  let parsed = parsedMacros.get(macro);
  if (!parsed) {
    const source = new SourceFile(macro.file, macro.sql);
    parsed = { source, program: parseTemplate(source) };
    parsedMacros.set(macro, parsed);
  }
  return parsed;
}

let latest: { text: string; program: hbs.AST.Program } | undefined;

/** A transform is often rendered twice in a row: for a first build, and for an increment. */
function parseUnlessLatest(source: SourceFile): hbs.AST.Program {
  if (latest?.text !== source.text) latest = { text: source.text, program: parseTemplate(source) };
  return latest.program;
}

/**
 * Renders a Handlebars template, or throws a `TemplateError`. The syntax tree is interpreted here, not
 * compiled by Handlebars, so that the output maps back to the user's files and no template runs as code.
 */
export function render(source: SourceFile, values: Values, macros: Macros): Rendered {
  if (!source.text.includes('{{')) return Rendered.verbatim(source);
  const renderer = new Renderer(source, values, macros);
  try {
    const insertions = findInsertions(source.text);
    if (insertions) renderer.insertions(insertions, source);
    else renderer.program(parseUnlessLatest(source), source, undefined);
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    const message = 'with its macros, this template is nested too deeply';
    throw new TemplateError(source.placeAt(0), message, 'Flatten its blocks and calls.');
  }
  return renderer.output;
}

class Renderer {
  readonly output: Rendered;
  readonly #evaluator: Evaluator;
  readonly #values: Values;
  readonly #macros: Macros;
  readonly #budget = new Budget();
  #macroDepth = 0;
  /** Asking the output for it would join all of its pieces each time. */
  #lastCharacter = '';

  constructor(source: SourceFile, values: Values, macros: Macros) {
    this.output = new Rendered(source);
    this.#evaluator = new Evaluator(values, this.output, this.#budget);
    this.#values = values;
    this.#macros = macros;
  }

  program(program: hbs.AST.Program | undefined, source: SourceFile, scope: Scope | undefined): void {
    this.#budget.step();
    for (const node of program?.body ?? []) {
      const offset = source.offsetOf(node.loc.start.line, node.loc.start.column + 1);
      try {
        this.#statement(node, source, offset, scope);
      } catch (cause) {
        throw placed(cause, source, offset);
      }
    }
  }

  /** Renders a template that has nothing but text between its insertions. */
  insertions(insertions: Insertion[], source: SourceFile): void {
    let offset = 0;
    const copyUpTo = (end: number) => {
      if (end > offset) this.#append(source.text.slice(offset, end), source, offset, 'copied');
      offset = end;
    };
    try {
      for (const insertion of insertions) {
        copyUpTo(insertion.start);
        this.#insert(insertion, source, undefined);
        offset = insertion.end;
      }
      copyUpTo(source.text.length);
    } catch (cause) {
      throw placed(cause, source, offset);
    }
  }

  #statement(node: hbs.AST.Statement, source: SourceFile, offset: number, scope: Scope | undefined): void {
    this.#budget.step();
    switch (node.type) {
      case 'CommentStatement':
        return;
      case 'ContentStatement': {
        const { value, original } = node as unknown as { value: string; original: string };
        const stripped = original.indexOf(value);
        this.#budget.spend(stripped, 'character');
        this.#append(value, source, offset + stripped, 'copied');
        return;
      }
      case 'MustacheStatement': {
        const end = source.offsetOf(node.loc.end.line, node.loc.end.column + 1);
        this.#insert({ node: node as hbs.AST.MustacheStatement, start: offset, end }, source, scope);
        return;
      }
      case 'BlockStatement':
        this.#block(node as hbs.AST.BlockStatement, source, scope);
        return;
      case 'PartialStatement':
        this.#macro(node as hbs.AST.PartialStatement, scope);
        return;
      default:
        throw new UsageError(
          'inline partials and partial blocks are not supported',
          'Put the SQL in macros/<name>.sql and write {{> name }}.',
        );
    }
  }

  #insert({ node, start, end }: Insertion, source: SourceFile, scope: Scope | undefined): void {
    const value = this.#evaluator.call(node, scope);
    const expression = () =>
      source.text
        .slice(start, end)
        .replace(/^[{~]+|[}~]{1,4}$/g, '')
        .trim();
    let text = node.escaped ? plain(value, expression) : raw(value);
    // `1 -{{ x }}` with a negative x would open a comment.
    if (node.escaped && text.startsWith('-') && this.#lastCharacter === '-') text = ` ${text}`;
    this.#append(text, source, start, this.#kindOf(value, text));
  }

  #append(...piece: Parameters<Rendered['append']>): void {
    const [text] = piece;
    this.#budget.write(text.length);
    this.#lastCharacter = text.at(-1) ?? this.#lastCharacter;
    this.output.append(...piece);
  }

  #kindOf(value: unknown, text: string): 'secret' | 'date' | 'value' {
    // Quoting doubles some characters, so those are left out of the comparison.
    const bare = (quoted: string) => quoted.replace(/['"`\\]/g, '');
    for (const secret of this.output.secrets) {
      this.#budget.spend(text.length + secret.length, 'character');
      if (bare(text).includes(bare(secret))) return 'secret';
    }
    if (!(value instanceof SafeSql)) return 'value';
    const { runDate, intervalStart, intervalEnd } = this.#values;
    return [runDate, intervalStart, intervalEnd].some((time) => text.includes(time)) ? 'date' : 'value';
  }

  #block(node: hbs.AST.BlockStatement, source: SourceFile, scope: Scope | undefined): void {
    const name = node.path.original;
    const [argument] = node.params;
    if (!['if', 'unless', 'each', 'with'].includes(name) || !argument || node.params.length > 1) {
      const help =
        'The blocks are if, unless, each and with. Each takes one value, as in {{#if (eq target "prod")}}.';
      throw new UsageError(`{{#${name}}} is not a block with one argument`, help);
    }
    const value = this.#evaluator.value(argument, scope);
    const isTrue = isTruthy(value);
    const [itemName = '', keyName = ''] = node.program?.blockParams ?? [];
    if (name === 'if' || name === 'unless') {
      this.program(isTrue === (name === 'if') ? node.program : node.inverse, source, scope);
    } else if (!isTrue) {
      this.program(node.inverse, source, scope);
    } else if (name === 'with') {
      this.program(node.program, source, { parent: scope, value, locals: new Map([[itemName, value]]) });
    } else {
      for (const locals of iterations(value, itemName, keyName)) {
        this.program(node.program, source, { parent: scope, value: locals.get('@item'), locals });
      }
    }
  }

  #macro(node: hbs.AST.PartialStatement, scope: Scope | undefined): void {
    const isComputed = node.name.type === 'SubExpression';
    const name = String(
      isComputed ? this.#evaluator.value(node.name, scope) : (node.name as hbs.AST.PathExpression).original,
    );
    const macro = Object.hasOwn(this.#macros, name) && this.#macros[name];
    if (!macro) {
      const help = suggest(name, Object.keys(this.#macros), `Create macros/${name}.sql.`);
      throw new UsageError(`there is no macro \`${name}\``, help);
    }
    if (this.#macroDepth >= MAX_MACRO_DEPTH) {
      const message = `macros are nested more than ${MAX_MACRO_DEPTH} deep`;
      throw new UsageError(message, `Check whether \`${name}\` includes itself.`);
    }
    const [context] = node.params;
    const pairs = node.hash?.pairs ?? [];
    const { source, program } = parseMacro(macro);
    this.#macroDepth++;
    this.program(program, source, {
      parent: scope,
      value: context && this.#evaluator.value(context, scope),
      locals: new Map(pairs.map((pair) => [pair.key, this.#evaluator.value(pair.value, scope)])),
      transparent: !context,
    });
    this.#macroDepth--;
  }
}

/** Gives a failure the place of the statement that caused it, unless it has one. */
function placed(cause: unknown, source: SourceFile, offset: number): unknown {
  if (cause instanceof TemplateError || !(cause instanceof Failure)) return cause;
  return new TemplateError(source.placeAt(offset), cause.message, cause.help);
}

/** The environment holds only text, so there a flag that is off is the word `false` or `0`. */
function isTruthy(value: unknown): boolean {
  if (typeof value === 'string') return !/^(false|0|)$/i.test(value);
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

function* iterations(
  collection: unknown,
  itemName: string,
  keyName: string,
): Generator<Map<string, unknown>> {
  if (typeof collection !== 'object' || collection instanceof SafeSql) {
    throw new UsageError(
      '{{#each}} needs a list or a mapping',
      'Write the variable as a list, such as [a, b].',
    );
  }
  const entries = Object.entries(collection as object);
  for (const [index, [field, item]] of entries.entries()) {
    const key = Array.isArray(collection) ? index : field;
    yield new Map<string, unknown>([
      ['@item', item],
      ['@key', key],
      ['@index', index],
      ['@first', index === 0],
      ['@last', index === entries.length - 1],
      [keyName, key],
      [itemName, item],
    ]);
  }
}
