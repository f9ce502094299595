import { expect, test } from 'vitest';
import { eventfulProject } from '../support/eventful.ts';
import { expectText, node, open, PAGES, section } from './support.ts';

test('the timetable says what became of past ticks, and who paused what', async () => {
  const project = await eventfulProject();
  const page = await open(await PAGES.ui(project));
  const outcome = section(page, 'What became of it');
  const cell = (name) => page.getByRole('table').getByRole('link', { name }).first();

  await expectText(section(page, 'Paused')).toMatch(
    /group noonby ann@.*2026-01-06 04:00<i>vendor outage<\/i>/,
  );
  await page.getByRole('link', { name: 'Timetable' }).click();
  await page.getByLabel('First day').fill('2026-01-03');
  await expect.poll(() => page.url()).toContain('from=2026-01-03');
  for (const [name, text] of [
    ['no scheduler yet', 'No scheduler is on record'],
    ['passed over', 'etlcraft backfill --from 2026-01-05 --to 2026-01-05'],
    ['missed', 'It got no run'],
    ['paused', 'vendor outage'],
    ['overdue', 'no scheduler is running'],
  ]) {
    await cell(name).click();
    await expectText(outcome).toContain(text);
  }
  await expectText(section(page, 'Missed ticks')).toContain('group noon missed 1 tick');

  await project.cli('pause group:nightly');
  await page.getByRole('link', { name: 'Today' }).click();
  await expectText(page.getByRole('main')).toContain('Every schedule is paused');
  await expectText(section(page, 'Paused now')).toMatch(/nightly.*noon/);
});

test.each(Object.entries(PAGES))('%s shows the sources, and the graph leads to them', async (_, urlOf) => {
  const page = await open(await urlOf(await eventfulProject()));
  const card = (name) => page.getByRole('article', { name });
  await node(page, 'source raw.orders: error').click();
  await expect.poll(() => card('raw.orders').getAttribute('aria-current')).toBe('true');
  await expectText(card('raw.orders')).toMatch(
    /error.*2026-01-05 00:00:00.*2d 4h old.*2026-01-07 04:00.*warn after 6h.*nightly\.orders.*group noon up to 30m/,
  );
  await expectText(card('raw.absent')).toContain('has no table raw.absent');
  await expectText(card('raw.notes')).toMatch(/not checked<b>Typed by hand<\/b>.*give it loaded_at/);
});
