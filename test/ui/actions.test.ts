import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PREVIEW_PATH, START_PATH, TOKEN_HEADER } from '../../src/ui/data/actions.ts';
import { project } from '../support/project.ts';
import { actingOn, runOf, TOKEN, transform, withActions } from './acting.ts';
import { serve } from './support.ts';

const WAREHOUSE = { type: 'duckdb', path: 'warehouse.duckdb' };
/** A command that lasts until the file `go` exists, or its project is gone. */
const HELD = { command: 'echo holding; while [ ! -e go ] && [ -e etlcraft.yml ]; do sleep 0.05; done' };

const idsOf = ({ transforms }) => transforms.map(({ id }) => id);

function shop(files = {}, target = {}) {
  return project({
    'etlcraft.yml': { name: 'shop', targets: { dev: { warehouse: WAREHOUSE, ...target } } },
    'transforms/g/_group.yml': { schedule: { at: '04:00' } },
    'transforms/g/a.sql': 'select 1 as n',
    'transforms/g/b.sql': 'select * from a',
    'transforms/h/c.sql': 'select * from b',
    ...files,
  });
}

const statusesOf = async (made, ...options) =>
  (await made.json(['history', ...options])).runs.map(({ status }) => status).reverse();

describe('who may act', () => {
  test('nobody, without --actions', async () => {
    const page = actingOn(await serve(shop()), TOKEN);
    expect(await page.data('actions')).toEqual({ enabled: false, started: [] });
    for (const path of [PREVIEW_PATH, START_PATH])
      expect(await page.post(path, { action: runOf('g.a') })).toMatchObject({
        status: 403,
        refusal: { kind: 'off' },
      });
  });

  test('only the page itself, with the printed token', async () => {
    const made = shop();
    const server = await serve(made, '--actions', '--allow-host', 'etl.example.com');
    const [, token] = await server.running.printed(/token: (\w{48})\n/);
    const page = actingOn(server, token);
    const request = await page.confirmation(runOf('g.a'));
    const withToken = (headers) => ({ [TOKEN_HEADER]: token, ...headers });
    const refused = [
      ['token', {}],
      ['token', { [TOKEN_HEADER]: token.slice(1) }],
      ['token', { cookie: `${TOKEN_HEADER}=${token}`, authorization: `Bearer ${token}` }],
      ['request', withToken({ 'sec-fetch-site': 'cross-site' })],
      ['request', withToken({ 'sec-fetch-site': 'same-site' })],
      ['request', withToken({ origin: 'http://127.0.0.1:1' })],
      ['request', withToken({ origin: 'null' })],
    ];
    for (const [kind, headers] of refused) {
      expect((await page.post(START_PATH, request, headers)).refusal).toMatchObject({ kind });
      expect((await page.post(PREVIEW_PATH, { action: request.action }, headers)).refusal).toMatchObject({
        kind,
      });
    }
    // The last two are as behind a proxy, which may give the server another Host.
    const own = [
      { origin: page.url.slice(0, -1) },
      { origin: 'http://etl.example.com' },
      { origin: 'https://other.example.com', 'sec-fetch-site': 'same-origin' },
    ];
    for (const headers of own)
      expect((await page.post(PREVIEW_PATH, { action: request.action }, withToken(headers))).status).toBe(
        200,
      );

    const preflight = await page.ask(`/${START_PATH}`, { method: 'OPTIONS' });
    expect(preflight.status).toBe(405);
    expect(Object.keys(preflight.headers).join()).not.toContain('access-control');
    expect((await page.ask('/')).headers).toMatchObject({ 'x-frame-options': 'DENY' });
    expect(readdirSync(made.root).sort()).toEqual(['etlcraft.yml', 'transforms']);
    expect(page.running.stderr).not.toContain(token);
  });

  test.each(['', 'short', 'long enough, but with spaces'])('the token `%s` is refused', async (token) => {
    const { status, stderr } = await shop().spawn('ui --port 0 --actions', { ETLCRAFT_UI_TOKEN: token }).done;
    expect(status).toBe(2);
    expect(stderr).toContain('ETLCRAFT_UI_TOKEN has');
  });

  test('a given token reaches no command, template, file or log', async () => {
    const made = shop({ 'transforms/g/dump.yml': { command: 'env > seen.txt' } });
    const page = await withActions(made);
    await page.perform(runOf('g.dump'));
    expect(made.read('seen.txt')).toContain('ETLCRAFT_TARGET=dev');
    expect((await page.start(runOf('g.a'), { who: TOKEN })).refusal.message).toContain('another field');
    made.write({ 'transforms/g/a.sql': `select '{{ env "ETLCRAFT_UI_TOKEN" }}' as n` });
    expect((await page.data('project')).diagnostics[0].message).toMatch(/ETLCRAFT_UI_TOKEN.* not set/);

    const files = readdirSync(made.root, { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    expect(
      files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(TOKEN)),
    ).toEqual([]);
    expect(page.running.stdout + page.running.stderr).not.toContain(TOKEN);
  });

  test('a malformed request changes nothing', async () => {
    const made = shop();
    const page = await withActions(made);
    const good = await page.confirmation(runOf('g.a'));
    const bodies = [
      '{',
      'null',
      { ...good, action: { kind: 'constructor' } },
      { ...good, action: runOf('g.a', { yes: true }) },
      { ...good, action: runOf(['g.a']) },
      { ...good, requestId: '' },
      { ...good, who: ' ' },
      { ...good, who: 'Ada\nLovelace' },
      { ...good, who: 'A'.repeat(61) },
      { ...good, reason: '\u001b[2J' },
      JSON.stringify(good) + ' '.repeat(1_000_000),
    ];
    for (const body of bodies)
      expect(await page.post(START_PATH, body)).toMatchObject({ status: 400, refusal: { kind: 'request' } });
    expect(existsSync(join(made.root, '.etlcraft'))).toBe(false);
  });

  test('a protected target asks for its name, but not in an environment', async () => {
    const made = shop({}, { protected: true });
    const page = await withActions(made);
    expect(await page.data('actions')).toMatchObject({ enabled: true, protectedTarget: 'dev' });
    const request = await page.confirmation(runOf('g.a'));
    for (const target of [undefined, 'prod'])
      expect((await page.post(START_PATH, { ...request, target })).refusal.kind).toBe('target');
    expect((await page.start({ kind: 'pause', subject: transform('g.a') })).refusal.kind).toBe('target');
    expect(await statusesOf(made)).toEqual([]);
    expect(await page.post(START_PATH, { ...request, target: 'dev' })).toMatchObject({ run: 1 });
    await page.settled();

    made.write({
      'transforms/g/b.sql': 'select n + {{ vars.add }} as n from a',
      'transforms/g/load.yml': { command: 'true' },
      'transforms/g/export.sql': "copy (select 1) to 'out.csv'",
    });
    const own = await withActions(made, '-e', 'ada', '--var', 'add=4');
    expect((await own.preview(runOf('g.b'))).protectedTarget).toBeUndefined();
    expect((await own.preview(runOf('g.load'))).refusal.help).toContain('does not run in an environment');
    expect((await own.preview(runOf('g.export'))).refusal.message).toContain('transforms/g/export.sql:1');
    await own.perform(runOf('g.b'));
    expect(await made.query('from main__ada.b')).toEqual([[5]]);
    expect(await statusesOf(made)).toEqual(['success']);
  });
});

describe('run', () => {
  test('shows the order, starts once, and records who asked', async () => {
    const made = shop();
    const page = await withActions(made);
    expect(idsOf(await page.preview(runOf('g.b')))).toEqual(['g.b']);
    expect(idsOf(await page.preview(runOf('g.b', { with: 'downstream' })))).toEqual(['g.b', 'h.c']);
    expect(idsOf(await page.preview({ kind: 'run', subject: { kind: 'group', name: 'g' } }))).toEqual([
      'g.a',
      'g.b',
    ]);
    const request = await page.confirmation(runOf('h.c', { with: 'upstream', date: '2026-01-05' }));

    const answers = await Promise.all([page.post(START_PATH, request), page.post(START_PATH, request)]);
    expect(await page.settled()).toMatchObject({
      title: 'Run 3 transforms for 2026-01-05',
      who: 'Ada',
      runs: [1],
    });
    answers.push(await page.post(START_PATH, request));
    expect(answers.map(({ run }) => run)).toEqual([1, 1, 1]);

    // This also shows that the server has let go of the file.
    expect(await made.query('from c')).toEqual([[1]]);
    expect((await made.json('history')).runs).toMatchObject([
      { status: 'success', started_by: 'Ada via the page' },
    ]);
    for (const command of ['history', 'history --run 1'])
      expect((await made.cli(command)).stdout).toContain('Ada via the page');
    expect(page.running.stderr).toContain(
      'Ada asked on the page: Run 3 transforms for 2026-01-05. Started run 1.',
    );
  });

  test('takes a name as it stands', async () => {
    const page = await withActions(
      shop({ 'transforms/g/a+.sql': 'create table plus as select 1', 'transforms/x y/d.sql': 'select 1' }),
    );
    expect(idsOf(await page.preview(runOf('g.a+')))).toEqual(['g.a+']);
    expect(idsOf(await page.preview({ kind: 'run', subject: { kind: 'group', name: 'x y' } }))).toEqual([
      'x y.d',
    ]);
    for (const name of ['g.*', '+g.b', 'a', 'group:g', 'g.a g.b', ''])
      expect((await page.preview(runOf(name))).refusal.message).toBe(`there is no transform \`${name}\``);
  });

  test('starts nothing but what was shown', async () => {
    const made = shop();
    const page = await withActions(made);
    const request = await page.confirmation(runOf('g.b', { with: 'downstream' }));
    const refusalOf = async (changes = {}) =>
      (await page.post(START_PATH, { ...request, ...changes })).refusal;
    expect(await refusalOf({ action: { ...request.action, fullRefresh: true } })).toMatchObject({
      kind: 'changed',
    });
    made.write({ 'transforms/h/c.sql': 'select n * 2 as n from b' });
    expect(await refusalOf()).toMatchObject({ kind: 'changed' });
    made.write({ 'transforms/h/c.sql': 'select {{ nonsense' });
    expect((await refusalOf()).message).toContain('does not compile');
    expect(await statusesOf(made)).toEqual([]);
  });

  test('executes the manifest that it was given, on its target', async () => {
    const targets = {
      dev: { warehouse: { ...WAREHOUSE, path: 'other.duckdb' } },
      prod: { warehouse: WAREHOUSE },
    };
    const made = shop({ 'etlcraft.yml': { name: 'shop', default_target: 'dev', targets } });
    await made.cli('compile --target prod');
    made.write({ 'transforms/g/a.sql': 'select 2 as n' });
    const page = await withActions(made, '--target', 'prod', '--manifest', '.etlcraft/manifest.json');
    await page.perform(runOf('g.a'));
    expect(await made.query('from a')).toEqual([[1]]);
  });

  test('does not say where a warehouse is that cannot be opened, nor what came from the environment', async () => {
    const made = shop(
      {
        'transforms/g/d.sql': 'create table {{ env "TENANT" }}.d as select 1',
        'hidden.duckdb': 'not a database',
      },
      { warehouse: { ...WAREHOUSE, path: 'hidden.duckdb' } },
    );
    made.env.TENANT = 'hunter2_sesame';
    const page = await withActions(made);
    expect((await page.preview(runOf('g.d'))).transforms).toEqual([{ id: 'g.d', detail: 'writes ***.d' }]);
    const { refusal } = await page.start(runOf('g.d'));
    expect(refusal.message).toContain('could not be reached');
    expect(JSON.stringify(refusal)).not.toContain('hidden');
    await page.running.printed(/hidden\.duckdb/);
  });
});

test('retry repeats what failed, or else what is selected', async () => {
  const made = shop({ 'transforms/g/b.sql': 'select missing from a' });
  const page = await withActions(made);
  const retry = { kind: 'retry', run: 1 };
  expect((await page.preview(retry)).refusal.message).toBe('there is no run to retry');
  await made.cli('run');
  made.write({ 'transforms/g/b.sql': 'select * from a' });
  expect((await page.preview(retry)).transforms).toEqual([
    { id: 'g.b', detail: 'failed' },
    { id: 'h.c', detail: 'skipped' },
  ]);
  const inAnotherTab = await page.confirmation(retry);
  await page.perform(retry);
  expect((await page.post(START_PATH, inAnotherTab)).refusal.kind).toBe('changed');

  expect((await page.preview(retry)).refusal).toMatchObject({
    message: 'there is nothing to retry in run 1',
    choices: ['g.a', 'g.b', 'h.c'],
  });
  expect((await page.preview({ ...retry, select: [] })).refusal.message).toBe('nothing is selected');
  expect(idsOf(await page.preview({ ...retry, select: ['g.a'] }))).toEqual(['g.a']);
  expect(await made.json('history')).toMatchObject({
    runs: [{ status: 'success' }],
    interventions: [{ action: 'retry', actor: 'Ada via the page' }],
  });
});

test('a retry does not take a table back to an older date unless its preview said so', async () => {
  const made = shop({ 'transforms/g/a.sql': "select '{{ run_date }}' as day" });
  await made.cli('run -s g.a --date 2026-01-01');
  const page = await withActions(made);
  const retry = { kind: 'retry', run: 1, select: ['g.a'] };
  const confirmation = await page.confirmation(retry);
  await made.cli('run -s g.a --date 2026-01-02');
  expect(await page.post(START_PATH, confirmation)).toMatchObject({ refusal: { kind: 'changed' } });
  expect(await made.query('from a')).toEqual([['2026-01-02']]);
  expect((await page.preview(retry)).notes[0].message).toContain('back to 2026-01-01');
});

test('backfill refuses as its command does, and says where it stopped', async () => {
  const made = shop({
    'transforms/g/log.sql': `create table if not exists log (day text);
      insert into log select if('{{ run_date }}' = '2026-01-02', error('no data'), '{{ run_date }}')`,
  });
  const page = await withActions(made);
  const backfill = { kind: 'backfill', subject: transform('g.log'), from: '2026-01-01', to: '2026-01-03' };
  const { error } = await made.json('backfill -s log --from 2026-01-01 --to 2026-01-03');
  expect((await page.preview(backfill)).refusal).toEqual({ ...error, kind: 'command', choices: ['g.log'] });

  const allowed = { ...backfill, allowAppend: true };
  expect((await page.preview(allowed)).dates).toEqual(['2026-01-01', '2026-01-02', '2026-01-03']);
  const { runs, planned, notes } = await page.perform(allowed);
  expect({ runs, planned }).toEqual({ runs: [1, 2], planned: 3 });
  expect(notes[0].message).toContain('etlcraft retry 2 && etlcraft backfill --from 2026-01-03');
  expect((await page.preview({ kind: 'retry', run: 2 })).notes[0].help).toContain('--from 2026-01-03');
  expect(await made.query('from log')).toEqual([['2026-01-01']]);
  expect(await made.json('history --run 2')).toMatchObject({ started_by: 'Ada via the page' });
});

test("a retry does not show readers a secret variable of someone else's backfill", async () => {
  const made = shop({ 'transforms/g/a.sql': "select error('no rows') as n" });
  await made.cli('backfill -s g.a --from 2026-01-01 --to 2026-01-02 --var api_key=hunter22 region=emea');
  const page = await withActions(made);
  const retry = { kind: 'retry', run: 1 };
  for (const { notes } of [await page.preview(retry), await page.perform(retry)])
    expect(notes.at(-1).help).toContain('api_key=*** region=emea');
  expect((await made.cli('retry 1')).stderr).toContain('api_key=hunter22');
});

test('pause and resume show what stops with it', async () => {
  const made = shop();
  const page = await withActions(made);
  const pause = { kind: 'pause', subject: transform('g.b') };
  const resume = { ...pause, kind: 'resume' };
  expect(idsOf(await page.preview(pause))).toEqual(['g.b', 'h.c']);
  expect((await page.start(pause, { reason: 'bad feed' })).message).toContain('Paused g.b');
  expect((await made.json('plan')).ticks[0].transforms).toEqual(['g.a']);
  expect(idsOf(await page.preview(resume))).toEqual(['g.b', 'h.c']);
  await made.cli('pause group:g');
  expect((await page.start(resume)).notes).toMatchObject([{ message: 'still paused: g.b' }]);
  expect((await made.json('history b')).interventions).toMatchObject([
    { action: 'resume', actor: 'Ada via the page' },
    { action: 'pause', actor: 'Ada via the page', reason: 'bad feed' },
  ]);
});

describe('while a run is live', () => {
  async function holding(files = {}) {
    const made = shop({ 'transforms/slow/hold.yml': HELD, ...files });
    const page = await withActions(made);
    expect(await page.start(runOf('slow.hold'))).toMatchObject({ run: 1 });
    await page.running.printed(/\| holding/);
    return { made, page };
  }

  test('others run beside it, and it can be cancelled but not retried', async () => {
    const { made, page } = await holding();
    await page.start(runOf('g.b', { with: 'upstream' }));
    await page.running.printed(/Run 2 succeeded/);
    expect((await page.preview({ kind: 'retry', run: 1 })).refusal.message).toContain('still live');
    const cancel = { kind: 'cancel', run: 1 };
    expect((await page.preview(cancel)).transforms).toEqual([{ id: 'slow.hold', detail: 'executing' }]);
    expect(await page.start(cancel)).toMatchObject({ run: 1, message: 'Run 1 was cancelled.' });
    expect((await page.preview(cancel)).refusal).toMatchObject((await made.json('cancel 1')).error);
    expect(await statusesOf(made)).toEqual(['cancelled', 'success']);
  });

  test('a loader that has the DuckDB file keeps the next run waiting', async () => {
    const { made, page } = await holding({ 'transforms/slow/hold.yml': { ...HELD, writes: ['raw.x'] } });
    expect(await page.start(runOf('g.a'))).toMatchObject({ run: 2 });
    expect(await statusesOf(made)).toEqual(['running', 'running']);
    made.write({ go: '' });
    await page.settled();
    expect(await statusesOf(made)).toEqual(['success', 'success']);
  });

  test('a failure after the start can be found', async () => {
    const { made, page } = await holding();
    made.write({ '.etlcraft': null, go: '' });
    expect((await page.settled()).failure.message).toContain('audit store');
    await page.running.printed(/It broke off/);
  });

  test('Ctrl-C cancels it', async () => {
    const { made, page } = await holding();
    page.running.signal('SIGINT');
    expect((await page.running.done).stderr).toContain('Run 1 was cancelled');
    expect(await statusesOf(made)).toEqual(['cancelled']);
  });

  test('if the server is killed, the next one can repair it', async () => {
    const { made, page } = await holding();
    page.running.signal('SIGKILL');
    await page.running.done;
    made.write({ go: '' });
    const next = await withActions(made);
    const retry = { kind: 'retry', run: 1 };
    expect((await next.preview(retry)).notes[0].message).toContain('has died');
    // Closing the run finds the command in doubt, and that is repeated only by name.
    expect((await next.start(retry)).refusal.kind).toBe('changed');
    expect((await next.preview(retry)).refusal.help).toContain('slow.hold may have made some of its changes');
    await next.perform({ ...retry, select: ['slow.hold'] });
    expect(await statusesOf(made)).toEqual(['success']);
  });
});

test("a run waits its turn behind a scheduler's, which can be cancelled", async () => {
  const made = shop({
    'transforms/slow/hold.yml': { ...HELD, writes: ['raw.x'], schedule: { at: '03:00' } },
  });
  const page = await withActions(made);
  await made.cli('tick --now 2026-01-05T02:00');
  await made.spawn('tick --now 2026-01-05T03:00').printed(/\| holding/);
  expect(await page.start(runOf('g.a'))).toMatchObject({ run: 2 });
  await page.running.printed(/run 1 is using the warehouse/);
  await page.start({ kind: 'cancel', run: 1 });
  await page.settled();
  expect(await statusesOf(made)).toEqual(['cancelled', 'success']);
});
