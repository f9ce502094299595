import { expect, test } from 'vitest';
import { EMBEDDED_ID, resourcePath } from '../../src/ui/data/resources.ts';
import { copyOf, project } from '../support/project.ts';
import { brokenShop, serve } from './support.ts';

function resourcesIn(html) {
  const resources = JSON.parse(new RegExp(`id="${EMBEDDED_ID}">(.*?)</script>`).exec(html)[1]);
  return (name, key = '') => resources[resourcePath(name, key)];
}

test('the file holds what the server gives', async () => {
  const shop = await brokenShop();
  expect(await shop.spawn('docs').done).toMatchObject({ status: 0, stdout: 'Wrote .etlcraft/docs.html.\n' });
  const inFile = resourcesIn(shop.read('.etlcraft/docs.html'));
  const { data } = await serve(shop);
  // Only the server's commands name its port.
  expect(inFile('project')).toEqual({ ...(await data('project')), commandOptions: expect.anything() });
  expect(inFile('runs')).toEqual(await data('runs'));
  expect(inFile('run', '2').transforms).toEqual((await data('run', '2')).transforms);
  expect(inFile('transform', 'run_1st.orders').why).toEqual((await data('transform', 'run_1st.orders')).why);
});

test('the file holds no value of --var, and the server none that looks secret', async () => {
  const shop = project({
    'transforms/a.sql': 'select 1 as {{ vars.user }}, 2 as {{ vars.codes.[1] }}',
    'transforms/b.sql': 'select {{ vars.api_key }} from a',
  });
  const vars = ['--var', 'user=lovelace', 'api_key=hunter22', 'codes=[north,south]'];
  await shop.cli(['run', ...vars]);
  expect((await shop.spawn(['docs', ...vars]).done).status).toBe(0);
  const html = shop.read('.etlcraft/docs.html');
  const inFile = resourcesIn(html);
  expect(inFile('analysis').diagnostics[0].message).toContain('***');
  expect(html.match(/lovelace|hunter22|south/g)).toBeNull();
  // `$USER` would be set already, to something else.
  expect(inFile('project').commandOptions.special.run).toContain(`--var "user=\${VAR_USER:?}"`);

  const { data } = await serve(shop, ...vars);
  expect((await data('project')).commandOptions.special.run).toContain('--var user=lovelace');
  const { because } = (await data('run', '1')).transforms.find(({ status }) => status === 'failed');
  expect(because).toContain('"***"');
});

test('--output makes its folder, and --runs keeps the latest', async () => {
  const shop = await brokenShop();
  const { json } = await shop.spawn('docs --output site/index.html --runs 1 --format json').done;
  expect(json).toEqual({ ok: true, file: `${shop.root}/site/index.html`, diagnostics: [] });
  const inFile = resourcesIn(shop.read('site/index.html'));
  expect(inFile('runs')).toMatchObject({ runs: [{ id: 2 }], hasOlder: true });
  expect(inFile('run', '1')).toBeUndefined();
});

test('--output with a closing slash writes index.html in that folder', async () => {
  const shop = copyOf();
  expect((await shop.spawn('docs -o site/').done).stdout).toBe('Wrote site/index.html.\n');
  expect(resourcesIn(shop.read('site/index.html'))('project').compiles).toBe(true);
});

test('--runs 0 needs no audit store, and is offered when there is none in reach', async () => {
  const shop = copyOf().write({ '.etlcraft/dev.db': 'not a database' });
  expect(await shop.spawn('docs').done).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('--runs 0'),
  });
  expect((await shop.spawn('docs --runs 0').done).status).toBe(0);
  expect(resourcesIn(shop.read('.etlcraft/docs.html'))('status').history).toBe('left-out');
});

test('a project that does not compile gives a page of its errors, and status 2', async () => {
  const shop = project({ 'transforms/a.sql': 'select * from b', 'transforms/b.sql': 'select * from a' });
  const { status, stderr } = await shop.spawn('docs').done;
  expect(status).toBe(2);
  expect(stderr).toContain('the project does not compile');
  expect(resourcesIn(shop.read('.etlcraft/docs.html'))('project').diagnostics).toMatchObject([
    { code: 'cycle' },
  ]);
});

test.each([
  ['docs --output transforms', 'cannot write'],
  ['docs --runs all', 'takes a whole number, not `all`'],
])('refuses %s', async (command, message) => {
  expect(await copyOf().spawn(command).done).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
