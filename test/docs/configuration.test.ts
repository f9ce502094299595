import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { project as newProject } from '../support/project.ts';
import { codeIn, type Row, rowsWith, sectionsOf } from './markdown.ts';
import { group, type KeyFacts, keysOf, project, seed, transform } from './schemas.ts';

const SECTIONS = sectionsOf('docs/configuration.md');
const { target, warehouse, audit } = project.definitions;

/** Each part of a schema, after the anchors of the sections that describe its keys. */
const PARTS: [string[], object][] = [
  [['etlcraftyml'], project],
  [['a-source'], project.properties.sources.additionalProperties],
  [['a-target'], target],
  [['warehouse'], warehouse],
  [['audit'], audit],
  [['notify'], target.properties.notify.items],
  [['_groupyml', 'defaults-for-a-folder'], group],
  [
    [
      'a-transforms-yaml',
      'defaults-for-a-folder',
      'when-it-runs',
      'incremental-tables',
      'snapshots',
      'its-table',
    ],
    transform,
  ],
  [['tests'], transform.definitions.test],
  [['tests-of-a-column'], transform.definitions.column_test],
  [['unit_tests'], transform.definitions.unit_test],
  [['schedule'], group.definitions.schedule],
  [['depends_on'], group.definitions.depends_on.items],
  [['grants'], group.definitions.grants],
  [['a-seeds-yaml'], seed],
];

/** The schemas admit a number for a duration, a time or a date, so that its refusal can say what is missing. */
const TYPES = {
  text: ['string'],
  names: ['array', 'string'],
  list: ['array'],
  mapping: ['object'],
  boolean: ['boolean'],
  integer: ['integer'],
  number: ['number'],
  duration: ['number', 'string'],
  time: ['number', 'string'],
  date: ['number', 'string'],
};

function statedIn({ Key, For, Type = '', Default = '' }: Row): [string, KeyFacts][] {
  const [kinds = '', maximum] = Type.split(', up to ');
  const words = kinds.replace(/`.*?`/g, '').match(/\w+/g) ?? [];
  const isLiteral = /^`[^`]*`$/.test(Default);
  const facts = {
    types: words.flatMap((word) => (word === 'or' ? [] : (TYPES[word] ?? word))).sort(),
    values: codeIn(kinds).map((value) => value === 'true' || value),
    maximum: maximum ? Number(maximum.replaceAll(',', '')) : undefined,
    required: Default === 'required',
    default: isLiteral ? parse(codeIn(Default)[0]) : undefined,
  };
  return codeIn(Key).map((key) => [For ? `${codeIn(For)}: ${key}` : key, facts]);
}

function keysUnder(anchors: string[]): [string, KeyFacts][] {
  const sections = SECTIONS.filter(({ anchor }) => anchors.includes(anchor));
  return sections.flatMap(({ prose }) => rowsWith('Key', prose)).flatMap(statedIn);
}

test.each(PARTS)('%s has the keys of the schema, with their types, values and defaults', (anchors, part) => {
  const expected = keysOf(part, new Set(PARTS.map(([, each]) => each)));
  const stated = keysUnder(anchors);
  expect(Object.fromEntries(stated)).toEqual(Object.fromEntries(expected));
  expect(stated).toHaveLength(expected.length);
});

test('no table of keys goes unchecked', () => {
  const withKeys = SECTIONS.filter(({ prose }) => rowsWith('Key', prose).length > 0);
  expect(new Set(withKeys.map(({ anchor }) => anchor))).toEqual(
    new Set(PARTS.flatMap(([anchors]) => anchors)),
  );
});

function defaultsUnder(...anchors: string[]) {
  const keys = keysUnder(anchors).filter(([key, facts]) => facts.default !== undefined && /^\w+$/.test(key));
  return Object.fromEntries(keys.map(([key, facts]) => [key, facts.default]));
}

// The schemas only state their defaults. It is the compiler that applies them.
test('writing the stated defaults out changes nothing', async () => {
  const filesWith = (defaults: typeof defaultsUnder) => ({
    'etlcraft.yml': {
      name: 'shop',
      targets: { dev: { warehouse: { type: 'duckdb' }, ...defaults('a-target') } },
      ...defaults('etlcraftyml'),
    },
    'transforms/sales/_group.yml': { schedule: '@hourly', ...defaults('_groupyml', 'defaults-for-a-folder') },
    'transforms/sales/orders.sql': 'select {{ literal target }} as id',
    'transforms/sales/orders.yml': {
      materialize: 'snapshot',
      unique_key: 'id',
      ...defaults('a-transforms-yaml', 'when-it-runs', 'snapshots'),
    },
    'transforms/sales/totals.sql': 'select count(*) from orders',
  });
  const manifestWith = async (defaults: typeof defaultsUnder) => {
    const shop = newProject(filesWith(defaults));
    expect(await shop.json('compile')).toEqual({ ok: true, diagnostics: [] });
    // That one is applied by the runner, so the manifest has it only if it is written out.
    const withoutDelay = (key: string, value: unknown) => (key === 'retry_delay_ms' ? undefined : value);
    return JSON.parse(shop.read('.etlcraft/manifest.json'), withoutDelay);
  };
  expect(await manifestWith(defaultsUnder)).toEqual(await manifestWith(() => ({})));
});
