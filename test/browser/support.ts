import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished } from 'vitest';
import { serve } from '../ui/support.ts';
import { launchChromium } from './chromium.mjs';

let chromium: Awaited<ReturnType<typeof launchChromium>> | undefined;
afterAll(() => chromium?.close());

/** The two ways to get the page of a project. Each gives its URL. */
export const PAGES = {
  ui: async (project) => (await serve(project)).url,
  async docs(project) {
    await project.spawn('docs').done;
    return pathToFileURL(join(project.root, '.etlcraft/docs.html')).href;
  },
};

/** Opens a view in Chromium. */
export async function open(url: string, view = '', settings = {}) {
  chromium ??= await launchChromium();
  return openIn(chromium, url, view, settings);
}

/** The test fails if the page throws, breaks its own policy or asks for anything elsewhere. */
export async function openIn(browser, url: string, view = '', settings = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...settings });
  const faults: string[] = [];
  page.on('pageerror', (cause) => faults.push(String(cause)));
  page.on('request', (request) => {
    if (!request.url().startsWith(url)) faults.push(`asked for ${request.url()}`);
  });
  page.on('console', (message) => {
    if (message.text().includes('Content Security Policy')) faults.push(message.text());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url + view);
  return page;
}

/** Asserts on the text of an element, until it is so. */
export function expectText(locator) {
  return expect.poll(() => locator.textContent());
}

export function section(page, name: string) {
  return page.getByRole('region', { name, exact: true });
}

/** A transform in the graph, by what a screen reader says of it, such as `run_1st.orders: skipped`. */
export function node(page, name: string | RegExp) {
  return page.getByRole('application').getByRole('link', { name, exact: true });
}

/** The ids of the transforms that are drawn. */
export async function drawn(page) {
  const labels = await node(page, /^(?!group |source )/).evaluateAll((links) =>
    links.map((link) => link.ariaLabel),
  );
  return labels.map((label) => label.split(':')[0]).sort();
}
