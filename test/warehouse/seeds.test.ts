import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Seed } from '../../src/manifest/types.ts';
import { CELLS } from '../../src/warehouse/seeds/cells.ts';
import { readSeed, SeedProblem, withScratchDuckDb } from '../../src/warehouse/seeds/index.ts';
import type { Session } from '../../src/warehouse/session.ts';

const CLEAN = 'name,amount,opened\nZoë €,1234.5,2026-01-02\nAnn,-0.25,2026-03-04\n';

let duckDb: Session;

beforeAll(async () => {
  let end = () => {};
  duckDb = await new Promise((lend) => {
    withScratchDuckDb((session) => {
      lend(session);
      return new Promise<void>((resolve) => {
        end = resolve;
      });
    });
  });
  return () => end();
});

async function load(content: string | Buffer, settings: Partial<Seed> = {}) {
  const seed = { file: 'seeds/s.csv', columns: {}, options: {}, ...settings };
  const { columns, assumed, warnings } = await readSeed(duckDb, seed, Buffer.from(content));
  const table = [];
  for (const { name, type, sql } of columns) {
    const { rows } = await duckDb.rows(`select cast(${sql} as ${type})::varchar from ${CELLS}`);
    table.push({ name, type, cells: rows.flat() });
  }
  return { table, assumed, warnings };
}

const read = async (content: string | Buffer, settings?: Partial<Seed>) =>
  (await load(content, settings)).table;

async function problemOf(content: string | Buffer, settings: Partial<Seed> = {}): Promise<SeedProblem> {
  const outcome = await read(content, settings).catch((cause: unknown) => cause);
  expect(outcome).toBeInstanceOf(SeedProblem);
  return outcome as SeedProblem;
}

const semicolons = (csv: string) => csv.replaceAll(',', ';');
const dates = (form: string) => CLEAN.replace(/(\d{4})-(\d\d)-(\d\d)/g, form);

const decimalCommas = semicolons(CLEAN).replaceAll('.', ',');
const worded = (first: string, second: string) =>
  CLEAN.replace('2026-01-02', first).replace('2026-03-04', second);
const TABLE = [
  { name: 'name', type: 'VARCHAR', cells: ['Zoë €', 'Ann'] },
  { name: 'amount', type: 'DOUBLE', cells: ['1234.5', '-0.25'] },
  { name: 'opened', type: 'DATE', cells: ['2026-01-02', '2026-03-04'] },
];

test.each<[string, string | Buffer, string | RegExp]>([
  ['commas', CLEAN, /^$/],
  ['semicolons', semicolons(CLEAN), /^$/],
  ['tabs', CLEAN.replaceAll(',', '\t'), /^$/],
  ['empty columns', CLEAN.replaceAll('\n', ',,\n'), /^$/],
  ['quotes everywhere', CLEAN.replace(/[^,\n]+/g, '"$&"'), /^$/],
  ['a byte order mark', `\uFEFF${CLEAN}`, 'byte order mark'],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), 'utf-16'],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n'), 'line ends'],
  ['mixed line ends', CLEAN.replace('\n', '\r\n'), 'line ends'],
  ['empty rows', `\n,,\n${CLEAN.replace('Ann', '\n  \n,,\nAnn')},,\n\n`, 'empty rows'],
  ['spaces after the delimiters', CLEAN.replaceAll(',', ', '), 'spaces'],
  ['a code fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`, 'code fence'],
  ['a title', `Accounts\n${CLEAN}`, 'the header is on line 2, under the title "Accounts"'],
  ['a title from a spreadsheet', semicolons(`Accounts,,\n,,\n${CLEAN}`), 'line 3'],
  ['a title with a comma', `Accounts, 2026\n${semicolons(CLEAN)}`, 'line 2'],
  ['a title of two lines in quotes', `"Accounts,\n2026"\n${CLEAN}`, 'line 3'],
  ['details of the export', `By,Ann,\nOn,2026-05-06,\n,,\n${CLEAN}`, 'line 4'],
  ['decimal commas', decimalCommas, '"1234,5" in amount is 1234.5'],
  ['thousands', CLEAN.replace('1234.5', '"1,234.5"'), '"1,234.5" in amount is 1234.5'],
  ['points for thousands', decimalCommas.replace('1234', '1.234'), '"1.234,5"'],
  ['spaces for thousands', CLEAN.replace('1234', '1\u202f234'), 'is 1234.5'],
  ['a typographic minus', CLEAN.replace('-0.25', '−0.25'), 'is -0.25'],
  ['brackets for a minus', CLEAN.replace('-0.25', '(0.25)'), '"(0.25)" in amount is -0.25'],
  ['named months', worded('2 Jan 2026', '4 Mar 2026'), '"2 Jan 2026" in opened is 2026-01-02'],
  ['months named first', worded('"January 2, 2026"', '"March 4, 2026"'), 'is 2026-01-02'],
])('reads a file with %s like the clean one, and says what it assumed', async (_, content, remark) => {
  const { table, assumed, warnings } = await load(content);
  expect({ table, warnings }).toEqual({ table: TABLE, warnings: [] });
  expect(assumed.join('; ')).toMatch(remark);
});

describe('the YAML that a message offers settles it', () => {
  test.each([
    ['a title as wide as the header', `\nAccounts,of,2026\n\n${CLEAN}`, /title/],
    ['days first', dates('$3/$2/$1'), /day or month/],
    ['dotted dates', dates('$3.$2.$1'), /day or month/],
    ['short years', worded('2 Jan 26', '4 Mar 26'), /century/],
    ['Windows-1252', Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'), /utf-8/],
  ])('%s', async (_, content, message) => {
    const problem = await problemOf(content);
    expect(problem.message).toMatch(message);
    expect(problem.help).toContain('seeds/s.yml');
    const offered = parse(/`(options: .*?)`/.exec(problem.help)?.[1] ?? '');
    expect(await read(content, offered)).toEqual(TABLE);
  });
});

test.each([
  ['x\n01234\n90210\n', 'VARCHAR', ['01234', '90210']],
  ['x\n-007\n12\n', 'VARCHAR', ['-007', '12']],
  ['x\n1.5\nNaN\n-Infinity\n', 'DOUBLE', ['1.5', 'nan', '-inf']],
  ['x\nNan\n', 'VARCHAR', ['Nan']],
  ['x\n02/01/2026\n13/01/2026\n', 'DATE', ['2026-01-02', '2026-01-13']],
  ['x\n2/1/2026 1:05 pm\n1/13/2026 9:00 am\n', 'TIMESTAMP', ['2026-02-01 13:05:00', '2026-01-13 09:00:00']],
  ['x\n"1,234,567"\n', 'BIGINT', ['1234567']],
  ['x\n\u00a05 \n', 'BIGINT', ['5']],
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
  ['x;y\n1,500;1,234.5\n3;1.234,5\n', {}, /"1,500".* decimals or thousands/, 2],
  ['x;y;z\n1,500;1,234.5;1,5\n3;1;1\n', {}, /"1,500".* decimals or thousands/, 2],
  ['x;y\n52.520;1.234,5\n', {}, /decimals or thousands/, 2],
  ['x;y\n555 123 456;1 234,5\n', {}, /or be text/, 2],
  ['a,b\n1,2\n3,x\0\n', {}, /NUL/, 3],
  ['a\0\n\0b\0\n\0', {}, /as utf-8/, undefined],
  ['x\n4.11111E+15\n', {}, /long id/, 2],
  ['x\n0.5\n9007199254740993\n', {}, /more digits/, 3],
  ['x\n1.0\n9007199254740993.0\n', {}, /more digits/, 3],
  ['x\n46024\n99999\n', { columns: { x: 'date' } }, /"99999".* type date/, 3],
  ['x\n2026-01-02\n46024\n', { columns: { x: 'date' } }, /"46024".* type date/, 3],
  ['x\n1\nN/A\n', {}, /text among numbers/, 3],
  ['x\n$5\n', {}, /symbol/, 2],
  ['x\n2026-02-30\n', {}, /type DATE/, 2],
  ['x\n1.5\n', { columns: { x: 'integer' } }, /type integer/, 2],
  ['x\n"1,234"\n', { columns: { x: 'double' } }, /decimals or thousands/, 2],
  ['a;x\nk;1,234\n', {}, /decimals or thousands/, 2],
  ['x\n"1,5"\n"2,3"\n', {}, /or be text/, 2],
  ['x\n192.168.100.200\n', {}, /or be text/, 2],
  ['x\n555 123 456\n', {}, /or be text/, 2],
  ['x\n13/01/2026\n01/13/2026\n', {}, /unlike the others/, 3],
  ['x\n13/01/2026\n', { options: { dateformat: '%m/%d/%Y' } }, /does not fit/, 2],
  ['name\nSmith, John\nDoe, Jane\n', {}, /title or the header/, 1],
  ['a,n,m\ntext,kg,cm\nx,1,2\ny,3,4\n', {}, /row of units/, 2],
  ['x\n01/02/03\n', { columns: { x: 'date' } }, /day or month/, 2],
  ['x\n02/01/2026\n13/01/26\n', { options: { dateformat: '%d/%m/%Y' } }, /does not fit/, 3],
  ['x\n13/01/26\n', { options: { dateformat: '%d/%m/%Y' }, columns: { x: 'date' } }, /does not fit/, 2],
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
  ['x\n2026\n', { columns: { x: 'date' } }, 'Correct the value.'],
  ['x\n13/01/26\n', { options: { dateformat: '%d/%m/%Y' } }, '%d/%m/%y'],
])('for %j with %j, the advice is %s', async (content, settings, advice) => {
  expect((await problemOf(content, settings)).help).toContain(advice);
});

test.each([
  ['1,500', '1,234.5'],
  ['1.500', '1.234,5'],
  ['1\u00a0500', '1\u00a0234,5'],
])('reads %s as thousands where another column has %s', async (quantity, amount) => {
  const { table, assumed } = await load(`quantity;amount\n12;${amount}\n${quantity};3\n`);
  expect(table[0]).toEqual({ name: 'quantity', type: 'BIGINT', cells: ['12', '1500'] });
  expect(assumed).toContain(`"${quantity}" in quantity is 1500`);
});

test('takes names for a file without a header, and words for missing values', async () => {
  const options = { header: false, names: ['n', 'word'], nullstr: ['N/A', '-'] };
  expect(await read('1,-\nN/A,b\n', { options })).toEqual([
    { name: 'n', type: 'BIGINT', cells: ['1', null] },
    { name: 'word', type: 'VARCHAR', cells: [null, 'b'] },
  ]);
});

test.each<[string, Partial<Seed>, string[], RegExp | undefined, number?]>([
  ['x,y\navg,averages\nsum,adds up\n', {}, ['avg', 'sum'], undefined],
  ['x,y\nmin,1\nsum,7\n', {}, ['min', 'sum'], /may be a total/, 3],
  ['k,x\ncurrency,EUR\nrate,1.5\nlimit,20\n', {}, ['EUR', '1.5', '20'], /"EUR".* makes it text/, 2],
  ['x\n4\nabout 5\n6\n', {}, ['4', 'about 5', '6'], /"about 5".* makes it text/, 3],
  ['x\n4\nabout 5\n6\n', { columns: { x: 'varchar' } }, ['4', 'about 5', '6'], undefined],
  ['x\n1.1\n1.2\n1.10\n', {}, ['1.1', '1.2', '1.1'], /"1.10".* "1.1" become the same/, 4],
  ['x\n1.10\n1.10\n1.2\n', {}, ['1.1', '1.1', '1.2'], undefined],
  ['x\n5 kg\n', {}, ['5 kg'], /unit/, 2],
  ['x\n1.5\n1.239\n', { columns: { x: 'decimal(6, 2)' } }, ['1.50', '1.24'], /rounded/, 3],
  ['x\n2026-01-02 03:04\n', { columns: { x: 'date' } }, ['2026-01-02'], /cut/, 2],
  ['x\n46024.5\n', { columns: { x: 'date' } }, ['2026-01-02'], /cut/, 2],
  ['x\n"1,5"\n', { columns: { x: 'double' } }, ['1.5'], undefined],
])('loads %j with %j as %j, with the warning %s', async (content, settings, cells, message, line) => {
  const { table, warnings } = await load(content, settings);
  expect(table.find(({ name }) => name === 'x')?.cells).toEqual(cells);
  expect(warnings).toMatchObject(message ? [{ message: expect.stringMatching(message), line }] : []);
});

describe('whole numbers that are written with .0', () => {
  test('stay double, and the run says so', async () => {
    const { table, assumed } = await load('n,price\n12.0,1.0\n,2.5\n-3.0,3.0\n');
    expect(table[0]).toEqual({ name: 'n', type: 'DOUBLE', cells: ['12.0', null, '-3.0'] });
    expect(assumed).toEqual([expect.stringMatching(/^n is double.*"12.0".*`columns: {n: bigint}`/)]);
  });

  test('load exactly as bigint', async () => {
    expect(await load('n\n12.0\n9007199254740993.0\n', { columns: { n: 'bigint' } })).toEqual({
      table: [{ name: 'n', type: 'bigint', cells: ['12', '9007199254740993'] }],
      assumed: [],
      warnings: [],
    });
  });
});

describe("a spreadsheet's day counts", () => {
  test.each([
    ['order_date', '46024', 'BIGINT', '2026-01-02', 'bigint'],
    ['Date of birth', '25569.0', 'DOUBLE', '1970-01-01', 'bigint'],
    ['createdAt', '46024.1277777778', 'DOUBLE', '2026-01-02 03:04:00', 'double'],
    ['start time', '46024,75', 'DOUBLE', '2026-01-02 18:00:00', 'double'],
  ])('%s of %s stays %s, with a warning that either type ends', async (name, count, type, date, asNumber) => {
    const content = `k;${name}\na;\nb;${count}\n`;
    const { table, warnings } = await load(content);
    expect(table[1]?.type).toBe(type);
    expect(warnings).toMatchObject([{ message: expect.stringMatching(`"${count}".* ${date},`), line: 3 }]);

    const dates = await load(content, parse(/`(columns: .*?)`/.exec(warnings[0]?.help ?? '')?.[1] ?? ''));
    expect([dates.table[1]?.cells, dates.warnings]).toEqual([[null, date], []]);
    expect(dates.assumed).toEqual([expect.stringMatching(`is ${date}, .* since 1899-12-30`)]);
    expect(warnings[0]?.help).toContain(`\`${asNumber}\``);
    expect((await load(content, { columns: { [name]: asNumber } })).warnings).toEqual([]);
  });

  test.each([
    ['id,zip,candidate,days_open,date_id,time_ms,sales_to_date', '46024,46024,46024,46024,46024,46024,46024'],
    ['date,start_date,created_at', '20260102,2026,1767312000'],
    ['date', '46024\n7'],
  ])('are not suspected in %s', async (header, rows) => {
    expect(await load(`${header}\n${rows}\n`)).toMatchObject({ assumed: [], warnings: [] });
  });
});

test('the last of many rows counts towards the type', async () => {
  const [column] = await read(`x\n${'1\n'.repeat(130_000)}007\n`);
  expect([column?.type, column?.cells.length, column?.cells.at(-1)]).toEqual(['VARCHAR', 130_001, '007']);
});
