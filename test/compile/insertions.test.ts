import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SourceFile } from '../../src/diagnostics/source.ts';
import { render, TemplateError } from '../../src/template/index.ts';
import { findInsertions } from '../../src/template/insertions.ts';

const values = {
  dialect: 'duckdb' as const,
  vars: { schema: 'main', below: -1, day: '2026-01-05', list: [1] },
  env: { TOKEN: 'hunter2' },
  runDate: '2001-02-03',
  intervalStart: '2001-02-03 00:00:00+00:00',
  intervalEnd: '2001-02-04 00:00:00+00:00',
  target: { name: 'dev', schema: 'main' },
  table: 'main.t',
  isIncremental: false,
};

const SOUND = [
  'vars.schema',
  'vars.below',
  'vars.day',
  'this',
  'run_date',
  'literal (env "TOKEN")',
  '"a"',
  '1',
];
const WRONG = ['vars.none', 'vars.list', 'else', 'else if', '', 'eq (', '"', 'vars.', '~this~', '{this}'];
const TEXT = ['select ', '\n', '\n  ', '-', 'é😀', '"', '\\', '{', '}', '}}', '{{', '\r', '\u2028', '\0'];
const oneOf = (common: string[], rare: string[]) =>
  fc.oneof({ arbitrary: fc.constantFrom(...common), weight: 5 }, fc.constantFrom(...rare));
const expression = fc
  .tuple(oneOf(SOUND, WRONG), fc.constantFrom('', ' '))
  .map(([body, space]) => `{{${space}${body}${space}}}`);
const templates = fc
  .tuple(expression, fc.array(fc.oneof(expression, oneOf(TEXT.slice(0, 6), TEXT)), { maxLength: 6 }))
  .map(([last, pieces]) => `${pieces.join('')}${last};`);

function outcome(text: string) {
  try {
    const rendered = render(new SourceFile('t.sql', text), values, {});
    const places = Array.from({ length: rendered.text.length }, (_, offset) => rendered.placeAt(offset));
    return { ...rendered, places, redacted: rendered.redacted, dates: rendered.insertedDates() };
  } catch (cause) {
    if (!(cause instanceof TemplateError)) throw cause;
    return { message: cause.message, help: cause.help, place: cause.place };
  }
}

test('a template of insertions alone gives the text, places and errors that it does when parsed whole', () => {
  let found = 0;
  const agree = fc.property(templates, (text) => {
    if (!findInsertions(text)) return;
    found++;
    const withComment = `${text}{{! inserts nothing }}`;
    expect(findInsertions(withComment)).toBeUndefined();
    expect(outcome(text)).toEqual(outcome(withComment));
  });
  fc.assert(agree, { numRuns: 1000, seed: 1 });
  expect(found).toBeGreaterThan(400);
});
