import { afterAll, beforeAll, test } from 'vitest';
import { eventfulProject } from '../support/eventful.ts';
import { launchFirefox } from './firefox.ts';
import { openIn } from './support.ts';
import { tour } from './tour.ts';

let firefox: Awaited<ReturnType<typeof launchFirefox>>;
beforeAll(async () => {
  firefox = await launchFirefox();
});
afterAll(() => firefox?.close());

test('the views and an action work in Firefox', async () => {
  // Firefox ESR lacks the command by which Playwright sets a colour scheme.
  await tour(await eventfulProject(), (url) => openIn(firefox, url, '', { colorScheme: null }));
});
