import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseCommonYaml } from '../../src/compile/load/yaml/common.ts';
import { parseAnyYaml } from '../../src/compile/load/yaml/syntax.ts';

/** For a longer search: ETLCRAFT_YAML_CASES=1000000, with any ETLCRAFT_YAML_SEED. */
const numRuns = Number(process.env.ETLCRAFT_YAML_CASES ?? 2500);
const seed = Number(process.env.ETLCRAFT_YAML_SEED ?? 1);

const EVERYDAY = [
  'description: One row per id.\ntags: [daily, "a b"]\ntests:\n  - unique: [id]\n  - not_null: [id, amount]\n',
  "---\n# Orders\nretries: 3 # at most\npaused: false\n\nschedule: { at: '04:00', on: [mon] }\ntimeout: 2h\n",
  'description: >\n  One row\n  per café.\n\n  No more.\ntests:\n- sql: |-\n    select 1\n      from t # x\n  severity: warn\n',
  "columns:\n  id:\n    description: 'The shop''s id'\n    tests:\n      - accepted_values: { values: [1, -2.5, null] }",
  'unit_tests:\n  - given:\n      t:\n        - { a: 1, b: x }\n        - { a: 1,\n            b: 2 }\n    expect: []\n',
  'vars:\n  a: "{{ env.A }}"\n  b:\n    - - x\n      - y\n    - |\n      text\ncommand: [sh, -c, a:b]\n',
];
const SIGNS = [...'\n\n\n   -:#,[]{}\'"|>?&*!%@`\\+.~=<0a\t\r\u0085\u00a0\u2028\ufeff😀'];
const MARKS = [
  ': ',
  ':\n',
  '- ',
  '? ',
  ' #',
  '\n#',
  '\n  ',
  '\n\n',
  '---',
  '\n---\n',
  '\n...\n',
  '|\n',
  '>-\n',
  '|2',
  '|+',
];
const WORDS = [
  'a',
  'b',
  'a: b',
  'vars',
  'command',
  '<<',
  '__proto__',
  '&a ',
  '*a',
  '!!str ',
  '%YAML 1.1\n',
  '[]',
  '{}',
];
const VALUES = [
  'true',
  'True',
  'no',
  'null',
  'NULL',
  '007',
  '1.0',
  '-0',
  '1e3',
  '1e999',
  '0x1F',
  '0o7',
  '1_000',
  '.inf',
];

const piece = fc.constantFrom(...SIGNS, ...MARKS, ...WORDS, ...VALUES, '12345678901234567890', '2026-01-05');
const pieces = fc.array(piece, { maxLength: 4 }).map((parts) => parts.join(''));
const key = fc.constantFrom('a', 'b', 'vars', 'command', 'unit_tests', 'given');
const { mapping } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, key, pieces, fc.integer(), tie('list'), tie('mapping')),
  list: fc.array(tie('value'), { maxLength: 3 }),
  mapping: fc.dictionary(key, tie('value'), { minKeys: 1, maxKeys: 3 }),
}));
const layout = fc.record({
  indent: fc.integer({ min: 1, max: 4 }),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(20, 80),
  collectionStyle: fc.constantFrom('any', 'any', 'flow'),
  defaultKeyType: fc.constant('PLAIN'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'BLOCK_FOLDED', 'BLOCK_LITERAL'),
});
const written = fc.tuple(mapping, layout).map(([value, options]) => stringify(value, options));
const line = fc.tuple(
  fc.constantFrom('', '', ' ', '  ', '  ', '    '),
  fc.constantFrom('', '', 'a: ', 'b: ', 'c:', 'd:', '- ', '- a: ', '-', '# '),
  fc.oneof(fc.constantFrom('', 'x', 'x', '|', '>', '[', ']', '{', '}', '[x,', 'x]', '"x"'), pieces),
);
const lines = fc.array(line, { maxLength: 5 }).map((all) => all.map((parts) => parts.join('')).join('\n'));

/** Each puts some pieces in the place of up to two characters. */
const typos = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.oneof(piece, pieces)), { maxLength: 3 });
const texts = fc
  .tuple(
    fc.oneof(
      fc.constantFrom(...EVERYDAY),
      written,
      lines.map((text) => `k:${text}`),
    ),
    typos,
  )
  .map(([text, edits]) =>
    edits.reduce((edited, [position, length, inserted]) => {
      const at = position % (edited.length + 1);
      return edited.slice(0, at) + inserted + edited.slice(at + length);
    }, text),
  );

test.each(EVERYDAY)('everyday YAML takes the fast parser: %j', (text) => {
  expect(parseCommonYaml(text)).toStrictEqual(parseAnyYaml(text));
});

test.each(['k:\n  -\n#c\n   x\na: b\n', '\n...\nk: v\n'])(
  'the two parsers differ on %j, so `yaml` decides',
  (text) => {
    expect(parseCommonYaml(text)).toBeUndefined();
  },
);

test('whatever the fast parser accepts, `yaml` reads with the same values, order and places', () => {
  let accepted = 0;
  const agree = fc.property(texts, fc.boolean(), (text, isVariable) => {
    const fast = parseCommonYaml(text);
    if (!fast) return;
    accepted++;
    const full = parseAnyYaml(text, isVariable);
    expect(fast).toStrictEqual(full);
    expect(JSON.stringify(fast.value)).toBe(JSON.stringify(full.value));
  });
  fc.assert(agree, { numRuns, seed });
  expect(accepted).toBeGreaterThan(numRuns / 10);
});
