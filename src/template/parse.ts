/// <reference types="handlebars" />
import { createRequire } from 'node:module';
import type { Place } from '../diagnostics/diagnostic.ts';
import { messageOf, UsageError } from '../diagnostics/failure.ts';
import type { SourceFile } from '../diagnostics/source.ts';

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
let handlebars: typeof Handlebars | undefined;
const programs = new WeakMap<SourceFile, hbs.AST.Program>();

export function parseTemplate(source: SourceFile): hbs.AST.Program {
  handlebars ??= require('handlebars') as typeof Handlebars;
  try {
    const program = programs.get(source) ?? handlebars.parse(source.text);
    programs.set(source, program);
    return program;
  } catch (cause) {
    throw syntaxError(source, cause);
  }
}

function syntaxError(source: SourceFile, cause: unknown): TemplateError {
  const text = messageOf(cause);
  const { lineNumber, column = 0 } = cause as { lineNumber?: number; column?: number };
  if (lineNumber !== undefined) {
    const place = { file: source.file, line: lineNumber, column: column + 1 };
    return new TemplateError(place, text.replace(/ - \d+:\d+$/, ''), 'Close each block with its own name.');
  }
  if (/got 'EOF'$/.test(text)) {
    const opener = Math.max(source.text.lastIndexOf('{{#'), 0);
    const help = 'End each {{#if}} with {{/if}} and each {{#each}} with {{/each}}.';
    return new TemplateError(source.placeAt(opener), 'a template block is never closed', help);
  }
  // The parser gives only a line, so point at the nearest opening braces.
  const line = Number(/on line (\d+)/.exec(text)?.[1] ?? 1);
  const offset = Math.max(source.text.lastIndexOf('{{', source.offsetOf(line + 1, 1) - 1), 0);
  const isDbt = /^\{\{-?\s*(ref|source|config|var)\(/.test(source.text.slice(offset, offset + 20));
  const help = isDbt
    ? 'This looks like dbt. Name tables directly, and write {{ vars.x }} for a variable.'
    : NOT_A_TEMPLATE;
  return new TemplateError(source.placeAt(offset), 'this is not a valid Handlebars expression', help);
}
