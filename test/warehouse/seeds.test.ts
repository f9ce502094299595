import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Seed } from '../../src/manifest/types.ts';
import { SeedProblem, seedColumns } from '../../src/warehouse/seeds/index.ts';
import { readSeed } from '../../src/warehouse/seeds/read.ts';
import { Bench } from './bench.ts';

const CLEAN = 'name,amount,opened\nZoë €,1234.5,2026-01-02\nAnn,-0.25,2026-03-04\n';

let duckDb: DuckDBConnection;

beforeAll(async () => {
  const instance = await DuckDBInstance.create(':memory:');
  duckDb = await instance.connect();
  return () => instance.closeSync();
});

function read(content: string | Buffer, settings: Partial<Seed> = {}) {
  return readSeed(
    duckDb,
    { file: 'seeds/s.csv', columns: {}, options: {}, ...settings },
    Buffer.from(content),
  );
}

async function problemOf(content: string | Buffer, settings: Partial<Seed> = {}): Promise<SeedProblem> {
  const outcome = await read(content, settings).catch((cause: unknown) => cause);
  expect(outcome).toBeInstanceOf(SeedProblem);
  return outcome as SeedProblem;
}

const semicolons = (csv: string) => csv.replaceAll(',', ';');
const dates = (form: string) => CLEAN.replace(/(\d{4})-(\d\d)-(\d\d)/g, form);

test.each([
  ['a byte order mark', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['mixed line ends', CLEAN.replace('\n', '\r\n')],
  ['semicolons', semicolons(CLEAN)],
  ['tabs', CLEAN.replaceAll(',', '\t')],
  ['empty rows', `\n,,\n${CLEAN.replace('Ann', '\n  \n,,\nAnn')},,\n\n`],
  ['empty columns', CLEAN.replaceAll('\n', ',,\n')],
  ['quotes everywhere', CLEAN.replace(/[^,\n]+/g, '"$&"')],
  ['spaces after the delimiters', CLEAN.replaceAll(',', ', ')],
])('reads a file with %s like the clean one', async (_, content) => {
  expect(await read(content)).toEqual(await read(CLEAN));
});

describe('the YAML that a message offers settles it', () => {
  test.each([
    ['a title', `Accounts\n\n${CLEAN}`, /title/],
    ['a title from a spreadsheet', semicolons(`Accounts,,\n,,\n${CLEAN}`), /title/],
    ['a title with a comma', `Accounts, 2026\n${CLEAN}`, /title/],
    ['a title as wide as the header', `\nAccounts,of,2026\n\n${CLEAN}`, /title/],
    ['decimal commas', semicolons(CLEAN).replaceAll('.', ','), /decimal comma/],
    ['thousands', CLEAN.replace('1234.5', '"1,234.5"'), /thousands/],
    ['points for thousands', semicolons(CLEAN).replaceAll('.', ',').replace('1234', '1.234'), /thousands/],
    ['spaces for thousands', CLEAN.replace('1234', '1\u202f234'), /thousands/],
    ['days first', dates('$3/$2/$1'), /day or month/],
    ['dotted dates', dates('$3.$2.$1'), /day or month/],
    [
      'named months',
      CLEAN.replace('2026-01-02', '2 Jan 2026').replace('2026-03-04', '4 Mar 2026'),
      /year first/,
    ],
    ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), /utf-8/],
    ['Windows-1252', Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'), /utf-8/],
  ])('%s', async (_, content, message) => {
    const problem = await problemOf(content);
    expect(problem.message).toMatch(message);
    expect(problem.help).toContain('seeds/s.yml');
    const offered = parse(/`(options: .*?)`/.exec(problem.help)?.[1] ?? '');
    expect(await read(content, offered)).toEqual(await read(CLEAN));
  });
});

test.each([
  ['x\n01234\n90210\n', 'VARCHAR', ['01234', '90210']],
  ['x\n+441234567890\n', 'VARCHAR', ['+441234567890']],
  ['x\n9007199254740993\n', 'BIGINT', ['9007199254740993']],
  ['x\n12345678901234567890123\n', 'VARCHAR', ['12345678901234567890123']],
  ['x\n12E3\n4500\n', 'VARCHAR', ['12E3', '4500']],
  ['x\nNO\nyes\n', 'VARCHAR', ['NO', 'yes']],
  ['x\n1.2.10\n1.3.0\n', 'VARCHAR', ['1.2.10', '1.3.0']],
  ['x\n10.0.0.1\n192.168.100.200\n', 'VARCHAR', ['10.0.0.1', '192.168.100.200']],
  ['x\n"a,b"\n"two\n \nlines"\n', 'VARCHAR', ['a,b', 'two\n \nlines']],
  ['x\n2026-01-02\n2026-01-02 03:04\n', 'TIMESTAMP', ['2026-01-02 00:00:00', '2026-01-02 03:04:00']],
])('keeps %j as %s', async (content, type, cells) => {
  expect(await read(content)).toEqual([{ name: 'x', type, cells }]);
});

test.each<[string, Partial<Seed>, RegExp, number | undefined]>([
  ['a;x\nk;12\nl;1.234\n', {}, /decimals or thousands/, 3],
  ['x\n4.11111E+15\n', {}, /long id/, 2],
  ['x\n0.5\n9007199254740993\n', {}, /more digits/, 3],
  ['x\n1\nN/A\n', {}, /text among numbers/, 3],
  ['x\n$5\n', {}, /symbol/, 2],
  ['x\n2026-02-30\n', {}, /type DATE/, 2],
  ['x\n1.5\n', { columns: { x: 'integer' } }, /type integer/, 2],
  ['x\n"1,5"\n', { columns: { x: 'double' } }, /type double/, 2],
  ['x\n01/02/03\n', { columns: { x: 'date' } }, /type date/, 2],
  ['x\n02/01/2026\n13/01/26\n', { options: { dateformat: '%d/%m/%Y' } }, /does not fit/, 3],
  ['x\n13/01/26\n', { options: { dateformat: '%d/%m/%Y' }, columns: { x: 'date' } }, /type date/, 2],
  ['x\n02/01/2026\n13/01/2026\n', { options: { dateformat: '%m/%d/%Y' } }, /does not fit/, 3],
  ['x\n2026-01-02 23:00:00+05:00\n', { columns: { x: 'timestamp' } }, /type timestamp/, 2],
  ['a;x\nk;900\nl;1.234\n', { columns: { x: 'decimal(10, 2)' } }, /decimals or thousands/, 3],
  ['x\n1\n', { columns: { y: 'date' } }, /no column y/, undefined],
  ['x\n1\n', { columns: { x: 'dat' } }, /as dat/, undefined],
  ['a,b\n1,2\n3\n4,5\n', {}, /fewer fields/, 3],
  ['a,b\n1,2\n3,4,5\n6,7\n', {}, /more fields/, 3],
  ['a,b\n1,"open\n2,x\n', {}, /quoted value/, 2],
  ['a,b\n1,2\na,b\n', {}, /repeated/, 3],
  ['a,b\nx,2\nTotal,2\n', {}, /sum of the others/, 3],
  ['a,A\n1,2\n', {}, /Two columns/, 1],
  ['1,x\n2,y\n', {}, /row of data/, 1],
  ['\n', {}, /empty/, undefined],
])('refuses %j with %j', async (content, settings, message, line) => {
  expect(await problemOf(content, settings)).toMatchObject({ message: expect.stringMatching(message), line });
});

test.each<[string, Partial<Seed>, string]>([
  ['a;b\n1,50;1.234\n', { options: { decimal_separator: ',' } }, '{decimal_separator: ",", thousands: "."}'],
  ['x\n46024\n', { columns: { x: 'date' } }, 'Correct the value.'],
  ['x\n13/01/26\n', { options: { dateformat: '%d/%m/%Y' } }, '%d/%m/%y'],
])('for %j with %j, the advice is %s', async (content, settings, advice) => {
  expect((await problemOf(content, settings)).help).toContain(advice);
});

test('takes names for a file without a header, and words for missing values', async () => {
  const options = { header: false, names: ['n', 'word'], nullstr: ['N/A', '-'] };
  expect(await read('1,-\nN/A,b\n', { options })).toEqual([
    { name: 'n', type: 'BIGINT', cells: ['1', null] },
    { name: 'word', type: 'VARCHAR', cells: [null, 'b'] },
  ]);
});

test('gives the columns that loading gives', async () => {
  const bench = await Bench.open({ type: 'duckdb', path: 'w.duckdb' });
  await bench.seed('s', CLEAN);
  const columns = await seedColumns({ file: 'seeds/s.csv', columns: {}, options: {} }, bench.root, duckDb);
  expect(columns).toEqual(await bench.connection.columns(bench.table('s')));
});
