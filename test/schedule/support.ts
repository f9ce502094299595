import { projectOf } from '../compile/support.ts';

/** The project of a case of `fixtures/timetables.json`, in which `from` lists the tables that the SQL reads. */
export function scheduledProject({ timezone = 'UTC', floor = 60, groups, transforms }) {
  const files = { 'etlcraft.yml': { name: 'test', timezone, min_schedule_minutes: floor } };
  for (const [name, yaml] of Object.entries(groups)) files[`${name}/_group.yml`] = yaml;
  for (const [id, { from = ['raw.source'], ...yaml }] of Object.entries(transforms)) {
    const path = id.replace('.', '/');
    files[`${path}.sql`] = `select * from ${from.join(', ')}`;
    files[`${path}.yml`] = yaml;
  }
  return projectOf(files);
}
