import { expect, test } from 'vitest';
import { viewOf } from '../../src/run/alerts/notice.ts';
import { project } from '../support/project.ts';
import { notifying, webhook } from '../support/webhook.ts';

const target = { page_url: 'https://etl.example.com/a&b|c' };
const PAGE = 'https://etl.example.com/a&b%7Cc/';

test('each format links to the run', async () => {
  const hook = await webhook();
  const notify = ['slack', 'teams', 'google_chat'].map((format) => ({
    webhook: `${hook.url}/${format}`,
    format,
  }));
  const { project, heard } = await notifying({ target, notify });
  await project.break('last').tick('04:00');
  const url = `${PAGE}#/runs/1`;
  expect(heard).toMatchObject([{ run: 1, url }]);
  expect(heard[0].text.split('\n').at(-1)).toBe(url);
  const having = (key) => hook.heard.find((body) => key(body));
  expect(having((body) => body.blocks).blocks.at(-1).text).toMatchObject({
    type: 'mrkdwn',
    text: '<https://etl.example.com/a&amp;b%7Cc/#/runs/1|Open run 1>',
  });
  expect(having((body) => body.attachments).attachments[0].content.actions).toEqual([
    { type: 'Action.OpenUrl', title: 'Open run 1', url },
  ]);
  const chat = having((body) => body.text?.startsWith('```'));
  expect(chat.text.split('\n').slice(-2)).toEqual(['```', `<${url}|Open run 1>`]);
});

test('a missed tick links to its place in the timetable', async () => {
  const { project, heard } = await notifying({ target, group: { catch_up: 'none' } });
  await project.tick('06:00');
  expect(heard).toMatchObject([
    { event: 'ticks_missed', url: `${PAGE}#/timetable?from=2026-01-05&tick=2026-01-05T04%3A00%3A00.000Z` },
  ]);
});

test.each([
  [{ event: 'late', transforms: ['g.a b>'] }, '#/transforms/g.a%20b%3E'],
  [{ event: 'recovered', transforms: ['g.a', 'g.b'] }, '#/graph'],
  [{ event: 'stale', sources: ['raw.orders'] }, '#/sources'],
  [{ event: 'broken' }, '#/diagnostics'],
  [{ event: 'failed', errors: [{}] }, '#/diagnostics'],
  [{ event: 'recovered', resolves: 'unreachable' }, '#/timetable'],
])('%j, which has no run, links to %s', (notice, view) => {
  expect(viewOf(notice)).toBe(view);
});

test('a manifest carries the address, and a run in an environment sends no link to the target’s page', async () => {
  const { project, heard } = await notifying({ target });
  await project.break('last').cli('compile');
  expect((await project.cli('run --notify -e alice')).status).toBe(1);
  expect(heard).toEqual([]);
  project.write({ 'etlcraft.yml': null });
  await project.cli('run --notify --manifest .etlcraft/manifest.json');
  expect(heard).toMatchObject([{ event: 'failed', url: `${PAGE}#/runs/1` }]);
});

test('without the key, neither the manifest nor an alert has an address', async () => {
  const { project, heard } = await notifying();
  await project.break('last').tick('04:00');
  await project.cli('compile');
  expect(project.read('.etlcraft/manifest.json')).not.toContain('page_url');
  expect(heard[0]).not.toHaveProperty('url');
});

test.each([
  ['etl.example.com', 'is not an http or https URL'],
  ['javascript:alert(1)', 'is not an http or https URL'],
  ['https://ann:s3cret@etl.example.com/', 'holds a user or a password'],
  ['https://etl.example.com/#/graph', 'goes on after its path'],
  ['https://etl.example.com/?a=b', 'goes on after its path'],
  ['https://{{ env "HOST" }}/', 'takes no expression'],
])('page_url: %s is refused', async (page_url, fault) => {
  const dev = { warehouse: { type: 'duckdb' }, page_url };
  const shop = project({
    'etlcraft.yml': { name: 'test', targets: { dev } },
    'transforms/a.sql': 'select 1',
  });
  const { status, stdout, stderr } = await shop.cli('compile');
  expect(status).toBe(2);
  expect(stdout + stderr).toContain(`\`page_url\` ${fault}`);
  expect(stdout + stderr).toContain('etlcraft.yml:6');
  expect(stdout + stderr).not.toContain('s3cret');
});
