import { expect, test } from 'vitest';
import { nextTicksOfGroups } from '../../src/explain/timetable.ts';
import { Graph } from '../../src/manifest/graph.ts';
import { Timetable } from '../../src/schedule/timetable.ts';
import { pipeline } from '../support/pipeline.ts';

test('the next ticks of one compiled project follow the clock and the pauses', async () => {
  const project = await pipeline({
    groups: { twice: { schedule: { at: ['04:00', '12:00'] } } },
    transforms: { 'twice.orders': {} },
  });
  await project.cli('compile');
  const graph = new Graph(JSON.parse(project.read('.etlcraft/manifest.json')));
  const at = (time: string) => Date.parse(`2026-01-05T${time}Z`);
  const next = (time: string, pauses = new Map()) =>
    nextTicksOfGroups(new Timetable(graph, pauses), at(time)).get('twice');

  expect(next('03:00')).toBe(at('04:00'));
  expect(next('04:00')).toBe(at('12:00'));
  expect(next('03:59')).toBe(at('04:00'));
  expect(next('03:59', new Map([['group:twice', at('03:59')]]))).toBeUndefined();
  expect(next('03:59')).toBe(at('04:00'));
});
