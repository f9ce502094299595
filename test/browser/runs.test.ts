import { describe, expect, test } from 'vitest';
import { BY_TIME, hourly } from '../intervals/support.ts';
import { unpack } from '../released.ts';
import { pipeline } from '../support/pipeline.ts';
import { copyOf } from '../support/project.ts';
import { runHeldAt, serve } from '../ui/support.ts';
import { expectText, open, PAGES, section } from './support.ts';

const CHAIN = { 'raw.a': {}, 'mart.b': { from: ['a'] } };

function expectListed(page) {
  return expect.poll(() => page.locator('.runs tbody td:first-child').allTextContents());
}

describe.each(Object.entries(PAGES))('%s', (_, urlOf) => {
  test('a retried run keeps its first error, and one that failed through it leads there', async () => {
    const project = await pipeline({
      transforms: { ...CHAIN, 'raw.other': {}, 'mart.c': { from: ['other'], schedule: '0 11 * * *' } },
    });
    project.env.USER = 'ada';
    await project.break('a').cli('run -s a');
    project.env.USER = 'bob';
    project.mend('a').clock.set('09:30');
    await project.cli('retry 1');
    await project.break('other').cli('run -s other');
    await project.tick('10:00');
    await project.tick('11:00');
    const page = await open(await urlOf(project), '#/runs/1');
    await expectText(page.locator('.facts').first()).toContain('00:00 by ada@');
    await expectText(section(page, 'Attempts')).toMatch(
      /revision 2.*Attempt 1 failed.*00:00:00.*a is broken.*Attempt 2 success.*09:30:00.*retried by bob@/s,
    );
    await expectText(section(page, 'Stepped in')).toMatch(/09:30 bob@\S+ retry run 1/);

    await page.evaluate("location.hash = '#/runs/3'");
    await expectText(section(page, 'Causes')).toMatch(
      /mart\.c was skipped.*raw\.other failed in run 2.*other is broken/s,
    );
    expect(await page.locator('main .command code').allTextContents()).toEqual([
      'etlcraft retry 2',
      'etlcraft retry 3',
    ]);
  });

  test('the list names groups, keeps its filters in the URL, and says what is wrong with one', async () => {
    const project = await pipeline({ transforms: CHAIN });
    await project.cli('run');
    project.break('a').clock.set('2026-01-06 10:00');
    await project.cli('run -s a');
    await project.cli('mark b --status success --reason <b>fine</b>');
    const url = await urlOf(project);
    const page = await open(url, '#/runs');
    await expectText(page.getByRole('row', { name: 'run 1' })).toMatch(/mart.*raw/);
    await expectText(section(page, 'Stepped in')).toContain('mark mart.b: <b>fine</b>');

    await page.getByLabel('Group', { exact: true }).selectOption('mart');
    await expectListed(page).toEqual(['run 3', 'run 1']);
    await page.getByLabel('Started from').fill('2026-01-06');
    await expectListed(page).toEqual(['run 3']);
    await page.getByLabel('Kind').selectOption('manual');
    await expectText(page.getByRole('main')).toContain('No run matches these filters.');
    expect(page.url()).toBe(`${url}#/runs?group=mart&kind=manual&from=2026-01-06`);
    await page.getByRole('link', { name: 'Clear' }).click();
    await expect.poll(() => page.getByLabel('Started from').inputValue()).toBe('');
    await page.getByLabel('Status').selectOption('failed');
    await page.reload();
    await expectListed(page).toEqual(['run 2']);

    for (const [query, message] of [
      ['status=good', 'status takes one of failed, running, cancelled, skipped and success, not "good"'],
      ['to=2026-02-30', 'to takes a date such as 2026-01-05, not "2026-02-30"'],
      ['from=2026-01-06&to=2026-01-05', 'The first date, 2026-01-06, is after the last'],
      ['groop=raw', 'There is no filter "groop"'],
      ['group=gone', 'The project has no group "gone"'],
    ]) {
      await page.goto(`${url}#/runs?${query}`);
      await expectText(page.getByRole('main')).toContain(message);
    }
  });
});

test('Older and Newer keep the filter, and Back returns to the same place in the list', async () => {
  const project = await pipeline({ transforms: CHAIN });
  await project.cli('backfill -s a --from 2025-01-01 --to 2025-02-21');
  await project.cli('run');
  const page = await open(await PAGES.ui(project), '#/runs?kind=backfill');
  const scrolled = () => page.getByRole('main').evaluate((main) => main.scrollTop);
  await page.getByRole('link', { name: 'run 4', exact: true }).scrollIntoViewIfNeeded();
  const place = await scrolled();
  expect(place).toBeGreaterThan(500);
  await page.getByRole('link', { name: 'run 4', exact: true }).click();
  await expectText(page.locator('h1')).toBe('Run 4');
  await page.goBack();
  await expect.poll(scrolled).toBe(place);

  await page.getByRole('link', { name: 'Older' }).last().click();
  await expectListed(page).toEqual(['run 2', 'run 1']);
  await page.getByRole('link', { name: 'Newer' }).first().click();
  await expectListed(page).toEqual(Array.from({ length: 50 }, (_, index) => `run ${52 - index}`));
  expect(await scrolled()).toBe(0);
});

test('a run shows intervals, a command’s output, and a test that only warns', async () => {
  const tests = [{ sql: 'select 1', severity: 'warn' }];
  const project = await hourly({ 'g.ev': { ...BY_TIME, start: '2026-01-04', tests } });
  project.write({ 'transforms/g/fetch.yml': { command: 'echo "<b>12 rates</b>"' } }).clock.set('04:00');
  await project.cli('run');
  const url = await PAGES.docs(project);
  const page = await open(url, '#/runs/1');
  await expectText(section(page, 'Intervals')).toContain('g.ev 2026-01-04 00:00 to 2026-01-05 04:00');
  await expectText(section(page, 'Output')).toContain('<b>12 rates</b>');
  await expectText(section(page, 'Warnings')).toMatch(/g\.ev succeededwarning the test .* warns of 1 row/);
  await page.goto(`${url}#/transforms/ev`);
  await expectText(section(page, 'Why')).toMatch(/succeeded.*warning the test/);
  await expectText(section(page, 'Why')).not.toContain('because');
});

test('the legend has the colour of what is executing', async () => {
  const project = await pipeline({ transforms: CHAIN });
  const { running, release } = await runHeldAt(project, 'raw.a');
  const page = await open(await PAGES.ui(project), '#/runs/1');
  const colourOf = (bar) => bar.evaluate((element) => getComputedStyle(element).backgroundColor);
  const legend = page.getByRole('listitem').filter({ hasText: 'executing' }).locator('.bar');
  expect(await colourOf(legend)).toBe(await colourOf(page.getByTitle(/^running: /)));
  release();
  await running.done;
});

test('a store that cannot be read is not taken for one without the run', async () => {
  const project = copyOf().write({ '.etlcraft/dev.db': 'not a database, though long enough to be one' });
  const page = await open(await PAGES.ui(project), '#/runs/1');
  await expectText(page.locator('h1')).toBe('Run 1 cannot be read');
});

test('a store of the first release is filtered and shown as it is', async () => {
  const project = copyOf('fixtures/released/1/project');
  unpack(project, 'duckdb/audit.db.gz', '.etlcraft/duckdb.db');
  const { url } = await serve(project, '--target', 'duckdb');
  const page = await open(url, '#/runs?status=failed');
  await page.getByRole('link', { name: 'run 4', exact: true }).first().click();
  await expectText(section(page, 'Errors')).toContain('failed');
  await page.goto(`${url}#/runs/3`);
  await expectText(section(page, 'Gates')).toMatch(/used run \d of/);
});
