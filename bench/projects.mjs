// One layered graph of transforms of about 1 KB, written out for etlcraft, dbt and Dataform.
// Usage: node bench/projects.mjs <folder> <transforms> [plain|templated|branching|scheduled|postgres|snowflake|dbt|dataform]
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const LAYERS = 10;
const GROUPS = 100;
export const ROWS = 100;

/** `{ name, group, inputs }` in dependency order. Each reads up to three tables of the layer before it. */
export function layeredGraph(count) {
  const width = Math.ceil(count / LAYERS);
  const nameOf = (layer, column) => `layer${layer}_table${column % width}`;
  return Array.from({ length: count }, (_, index) => {
    const layer = Math.floor(index / width);
    const column = index % width;
    const columns = layer === 0 ? [] : [column, column + 1, column * 7 + layer * 13];
    return {
      name: nameOf(layer, column),
      group: `group${column % GROUPS}`,
      inputs: columns.map((other) => nameOf(layer - 1, other)),
    };
  });
}

/** A transform's query, which gives `ROWS` rows. `ref` spells a table, and `threshold` a number. */
export function queryOf({ name, inputs }, ref = (table) => table, threshold = '50') {
  const numbers = `(select range as id, range * 1.5 as amount, 'new' as status from range(${ROWS}))`;
  const [base, left, right] = inputs.length > 0 ? inputs.map(ref) : [numbers, numbers, numbers];
  return `-- ${name}: one row per id, with the amounts of its inputs blended.
with base as (
    select id, amount, status
    from ${base}
    where id is not null
),

totals as (
    select
        id,
        sum(amount) as total_amount,
        count(*) as line_count
    from ${left}
    group by id
)

select
    base.id,
    cast((base.amount + coalesce(totals.total_amount, 0) + other.amount) / 3 as double) as amount,
    case
        when base.amount > ${threshold} then 'large'
        when base.amount > 10 then 'medium'
        else 'small'
    end as status,
    coalesce(totals.line_count, 0) as line_count,
    greatest(base.amount, other.amount) as highest_amount,
    least(base.amount, other.amount) as lowest_amount,
    lower(trim(other.status)) as earlier_status
from base
left join totals
    on totals.id = base.id
inner join ${right} as other
    on other.id = base.id
where other.status <> 'deleted'
`;
}

function* plain(graph) {
  yield ['etlcraft.yml', 'name: bench\n'];
  for (const node of graph) yield [`transforms/${node.group}/${node.name}.sql`, queryOf(node)];
}

/** Every transform has a YAML file and a template. */
function* templated(graph) {
  yield ['etlcraft.yml', 'name: bench\nvars: { schema: main, threshold: 50 }\n'];
  for (const node of graph) {
    const path = `transforms/${node.group}/${node.name}`;
    yield [`${path}.sql`, queryOf(node, (table) => `{{ vars.schema }}.${table}`, '{{ vars.threshold }}')];
    const settings = `description: One row per id of ${node.name}.\ntags: [bench, ${node.group}]\n`;
    yield [`${path}.yml`, `${settings}tests:\n  - unique: [id]\n  - not_null: [id, amount]\n`];
  }
}

/** The templated project, with a block in each template, so that it has two branches and is parsed whole. */
function* branching(graph) {
  const block = '{{#if is_incremental}}\n  and base.id > (select max(id) from {{ this }})\n{{/if}}\n';
  for (const [file, text] of templated(graph)) {
    if (file === 'etlcraft.yml') yield [file, text];
    else yield [file, text + (file.endsWith('.sql') ? block : 'materialize: incremental\nunique_key: id\n')];
  }
}

/** Each group has its own time of day, so that nearly every tick holds or repeats much of the graph. */
function* scheduled(graph) {
  yield* plain(graph);
  for (const [index, group] of [...new Set(graph.map((node) => node.group))].entries()) {
    const at = new Date(index * 14 * 60_000).toISOString().slice(11, 16);
    yield [`transforms/${group}/_group.yml`, `schedule: { at: "${at}" }\n`];
  }
}

/** The scheduled project, in PostgreSQL's SQL. */
function* postgres(graph) {
  for (const [file, text] of scheduled(graph)) {
    const sql = text
      .replaceAll(`range(${ROWS})`, `generate_series(0, ${ROWS - 1}) as range`)
      .replace('as double', 'as double precision');
    yield [file, file === 'etlcraft.yml' ? `${text}dialect: postgres\n` : sql];
  }
}

function* snowflake(graph) {
  for (const [file, text] of plain(graph)) {
    const sql = text.replaceAll(`range(${ROWS})`, '(select 1 as range)');
    yield [file, file === 'etlcraft.yml' ? `${text}dialect: snowflake\n` : sql];
  }
}

function* dbt(graph) {
  yield ['dbt_project.yml', 'name: bench\nprofile: bench\nmodels: { bench: { +materialized: table } }\n'];
  const output = '{ type: duckdb, path: warehouse.duckdb, threads: 2 }';
  const profile = `bench:\n  target: dev\n  outputs: { dev: ${output} }\n`;
  yield ['profiles.yml', profile];
  for (const node of graph) {
    yield [`models/${node.group}/${node.name}.sql`, queryOf(node, (table) => `{{ ref('${table}') }}`)];
  }
}

function* dataform(graph) {
  yield ['workflow_settings.yaml', 'defaultProject: bench\ndefaultDataset: main\ndefaultLocation: US\n'];
  for (const node of graph) {
    const query = queryOf(node, (table) => `\${ref("${table}")}`);
    yield [`definitions/${node.group}/${node.name}.sqlx`, `config { type: "table" }\n${query}`];
  }
}

const KINDS = { plain, templated, branching, scheduled, postgres, snowflake, dbt, dataform };

/** Writes a project of `count` transforms into a folder, and gives the folder. */
export function writeProject(folder, count, kind = 'plain') {
  return writeFiles(folder, KINDS[kind](layeredGraph(count)));
}

/** Writes a project of many scheduled groups, each a chain of two transforms, and gives its folder. */
export function writeGroups(folder, count) {
  const graph = Array.from({ length: count }, (_, index) => {
    const [group, name] = [`group${index}`, `first${index}`];
    return [
      { name, group, inputs: [] },
      { name: `second${index}`, group, inputs: [name, name, name] },
    ];
  });
  return writeFiles(folder, scheduled(graph.flat()));
}

function writeFiles(folder, files) {
  for (const [file, text] of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
  return folder;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [folder, count, kind] = process.argv.slice(2);
  writeProject(folder, Number(count), kind);
}
