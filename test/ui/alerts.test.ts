import { expect, test } from 'vitest';
import { notifying } from '../support/webhook.ts';
import { runOf, withActions } from './acting.ts';

test('what fails on the page alerts nobody, and what it repairs is told', async () => {
  const { project, events } = await notifying();
  const page = await withActions(project.break('first'));
  await page.perform(runOf('g.first'));
  expect(events()).toEqual([]);

  await project.tick('04:00');
  await page.perform({ kind: 'retry', run: 2 });
  expect(events()).toEqual(['failed']);

  project.mend('first');
  await page.perform({ kind: 'retry', run: 2 });
  expect(events()).toEqual(['failed', 'recovered']);
});

test('the retry of a scheduled run that was cancelled alerts if it fails', async () => {
  const { project, events } = await notifying();
  project.write({
    'transforms/g/first.sql': null,
    'transforms/g/last.sql': 'select 1 as n',
    'transforms/g/first.yml': { command: 'echo waiting; sleep 600' },
  });
  project.clock.set('04:00');
  const running = project.start('tick');
  await running.printed(/\| waiting/);
  await project.cli('cancel 1');
  project.clock.advance(5000);
  await running.done;
  expect(events()).toEqual([]);

  project.write({ 'transforms/g/first.yml': { command: 'false' } });
  await (await withActions(project)).perform({ kind: 'retry', run: 1, select: ['g.first'] });
  expect(events()).toEqual(['failed']);
});
