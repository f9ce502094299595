import { expect } from 'vitest';
import { project } from '../support/project.ts';
import { serve } from '../ui/support.ts';
import { open } from './support.ts';

export const TOKEN = 'a-token-for-the-tests-0123456789';

/** `first` feeds `second`, which feeds `third`. `other` is in a group of its own. */
export function chain(files = {}, target = {}) {
  return project({
    'etlcraft.yml': { name: 'shop', targets: { dev: { warehouse: { type: 'duckdb' }, ...target } } },
    'transforms/sales/_group.yml': { schedule: { at: '04:00' } },
    'transforms/sales/first.sql': 'select 1 as n',
    'transforms/sales/second.sql': 'select n + 1 as n from first',
    'transforms/sales/third.sql': 'select n + 1 as n from second',
    'transforms/misc/other.sql': 'select 0 as n',
    ...files,
  });
}

/** The YAML of a command that waits for this file, or for its project to be removed. */
export function waitingFor(file: string) {
  return { command: `while [ -f etlcraft.yml ] && [ ! -f "${file}" ]; do sleep 0.05; done` };
}

/** Serves the project with actions, and opens a view. */
export async function openWithActions(shop, view: string, { options = [], ...settings } = {}) {
  shop.env.ETLCRAFT_UI_TOKEN = TOKEN;
  const server = await serve(shop, '--actions', ...options);
  return { ...server, page: await open(server.url, view, settings) };
}

export function button(scope, name: string) {
  return scope.getByRole('button', { name, exact: true });
}

export async function signIn(dialog, token = TOKEN) {
  await dialog.getByLabel('Your name').fill('Ada');
  await dialog.getByLabel('Token').fill(token);
  await button(dialog, 'Continue').click();
}

/** Presses a button that opens the dialog, and gives the token if this tab has not yet. */
export async function openDialog(scope, name: string) {
  const opener = button(scope, name).first();
  await opener.click();
  const dialog = opener.page().getByRole('dialog');
  await dialog.waitFor();
  if (await dialog.getByLabel('Token').isVisible()) await signIn(dialog);
  return dialog;
}

export function expectPreviewed(dialog) {
  return expect.poll(() => dialog.locator('.preview[aria-busy=false] .previewed code').allTextContents());
}

/** Waits until the run that the dialog follows has this status. */
export function expectFollowed(dialog, run: number, status: string) {
  const progress = dialog.getByRole('region', { name: 'Progress' }).locator('p').first();
  return expect.poll(() => progress.textContent()).toMatch(new RegExp(`^run ${run}for .*${status}$`));
}

export async function closeDialog(dialog) {
  await button(dialog, 'Close').click();
  await dialog.waitFor({ state: 'detached' });
}

/** The runs in the audit store, newest first. */
export async function storedRuns(shop, ...options: string[]) {
  return (await shop.json(['history', ...options])).runs;
}

/** Asserts on rows of the warehouse, once the server has let go of its file. */
export function expectRows(shop, sql: string) {
  return expect.poll(() => shop.query(sql));
}

export function expectTables(shop) {
  const sql = `select table_name from duckdb_tables()
    where schema_name = 'main' and table_name not like '%etlcraft%' order by all`;
  return expect.poll(async () => (await shop.query(sql)).flat());
}
