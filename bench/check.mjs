// Usage: node bench/check.mjs [path of etlcraft.cjs]
// Times `check` against `run` over 100 rows on 1,000 transforms, and `check` alone on 10,000.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const command = resolve(process.argv[2] ?? 'bin/etlcraft.cjs');
const ROUNDS = 3;
const LAYER = 100;
const ROWS = 100;

/** Each transform joins two of the layer before it, and keeps the number of rows. */
function transformSql(index) {
  const above = (shift) => index - (index % LAYER) - LAYER + ((index + shift) % LAYER);
  const [left, right] = index < LAYER ? ['orders', 'orders'] : [`t${above(0)}`, `t${above(7)}`];
  return `with totals as (
  select status, count(*) as orders, avg(amount) as mean_amount
  from ${right}
  group by status
)
select
  o.id,
  o.placed,
  case when o.amount > t.mean_amount then 'large' else 'small' end as status,
  round(coalesce(o.amount, 0) + t.orders / ${index + 1}, 2) as amount,
  row_number() over (partition by o.status order by o.placed, o.id) as position
from ${left} o
left join totals t on t.status = o.status
where o.placed >= date '2020-01-01'
`;
}

function makeProject(root, size) {
  const write = (file, text) => {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  };
  const rows = Array.from({ length: ROWS }, (_, id) => `${id},2026-01-05,small,${id}.5\n`);
  write('etlcraft.yml', 'name: bench\n');
  write('seeds/orders.csv', `id,placed,status,amount\n${rows.join('')}`);
  write('transforms/g0/_group.yml', 'schedule: { at: "04:00" }\n');
  for (let index = 0; index < size; index++)
    write(`transforms/g${Math.floor(index / LAYER)}/t${index}.sql`, transformSql(index));
  return root;
}

/** Seconds, from a project that has never run. */
function time(root, verb) {
  for (const made of ['.etlcraft', 'warehouse.duckdb'])
    rmSync(join(root, made), { recursive: true, force: true });
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, verb, '--format', 'json'], {
    cwd: root,
    maxBuffer: Infinity,
  });
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0 || JSON.parse(stdout).unchecked?.length > 0)
    throw new Error(`${verb} did not do all its work:\n${stdout}${stderr}`);
  return seconds;
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const folder = mkdtempSync(join(tmpdir(), 'etlcraft-bench-'));
try {
  const small = makeProject(join(folder, 'small'), 1000);
  const large = makeProject(join(folder, 'large'), 10_000);
  // The three alternate, so that a busy machine slows them alike.
  const rounds = Array.from({ length: ROUNDS }, () => {
    const round = { run: time(small, 'run'), check: time(small, 'check'), large: time(large, 'check') };
    const [run, check, tenfold] = Object.values(round).map((seconds) => `${seconds.toFixed(1)}s`);
    console.log(`run 1,000: ${run}   check 1,000: ${check}   check 10,000: ${tenfold}`);
    return round;
  });
  const ratio = (of, to) => median(rounds.map((round) => round[of] / round[to])).toFixed(2);
  console.log(`check / run on 1,000: ${ratio('check', 'run')} (at most 1)`);
  console.log(`check on 10,000 / on 1,000: ${ratio('large', 'check')} (linear is 10)`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
