import { expect } from 'vitest';
import { serve } from '../ui/support.ts';
import { expectText, node, section } from './support.ts';

const TOKEN = 'a-token-for-the-tour-of-the-page';

/** Goes through the main views of an `eventfulProject`, and mends its failed run from the page. */
export async function tour(project, open) {
  project.env.ETLCRAFT_UI_TOKEN = TOKEN;
  const page = await open((await serve(project.mend('totals'), '--actions')).url);
  const main = page.getByRole('main');
  const tab = (name) => page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name }).click();

  await expectText(section(page, 'Paused')).toContain('vendor outage');
  await node(page, 'nightly.totals: failed').click();
  await expectText(page.getByRole('complementary')).toContain('totals is broken');

  await tab('Sources');
  await expectText(page.getByRole('article', { name: 'raw.orders' })).toContain('2026-01-05 00:00:00');

  await tab('Runs');
  await main.getByRole('link', { name: 'run 1', exact: true }).click();
  await expectText(section(page, 'Transforms')).toContain('2 succeeded');

  await tab('Timetable');
  await page.getByLabel('First day').fill('2026-01-05');
  await expectText(main.getByRole('table')).toMatch(
    /passed over.*run 1 success.*run 2 failed.*missed.*paused/,
  );
  await expectText(section(page, 'Stepped in')).toContain('pause group noon');
  await main.getByRole('link', { name: 'run 2 failed' }).click();
  await section(page, 'What became of it').getByRole('link', { name: 'run 2' }).click();
  await expectText(main).toContain('totals is broken');

  await main.getByRole('button', { name: 'Retry', exact: true }).first().click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Your name').fill('Bo');
  await dialog.getByLabel('Token').fill(TOKEN);
  await dialog.getByRole('button', { name: 'Continue' }).click();
  await expectText(section(page, 'What it will do')).toContain('nightly.totals');
  await dialog.getByRole('button', { name: 'Retry', exact: true }).click();
  await expectText(section(page, 'Progress')).toContain('2 succeeded');
  const { interventions } = await project.json('history');
  expect(interventions[0]).toMatchObject({ action: 'retry', actor: expect.stringContaining('Bo') });
}
