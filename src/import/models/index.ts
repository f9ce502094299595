// Models and snapshots, as transforms.

import { posix } from 'node:path';
import { listed } from '../../diagnostics/words.ts';
import { DAY } from '../../schedule/time.ts';
import { datesIn } from '../../sql/text/dbt.ts';
import type { DbtProject } from '../dbt/project.ts';
import { isModelOrSnapshot } from '../dbt/read-manifest.ts';
import type { DbtNode } from '../dbt/types.ts';
import { type Draft, type DraftTransform, report } from '../draft.ts';
import { commentOf } from '../sql/handlebars.ts';
import { type Converted, convertSql } from '../sql/index.ts';
import { addHooks } from './hooks.ts';
import { makePlaceholder } from './placeholder.ts';
import { Places } from './places.ts';

const PYTHON: Converted = {
  kind: 'refused',
  message: 'It is a Python model.',
  help: 'Give it a `command` that connects and writes its table, and remove `paused`.',
};

export function importModels(dbt: DbtProject, draft: Draft): void {
  const places = new Places(dbt);
  const nodes = Object.values(dbt.manifest.nodes).sort((a, b) => (a.unique_id < b.unique_id ? -1 : 1));
  for (const node of nodes.filter(isModelOrSnapshot)) {
    const { id, path, name } = places.take(node);
    const yaml = name === undefined ? {} : { name };
    const transform: DraftTransform = { node, id, path, sql: '', yaml, hasStatements: false };
    draft.transforms.set(node.unique_id, transform);
    const converted = node.language === 'python' ? PYTHON : convertSql(dbt, draft, node);
    if (converted.kind === 'refused') leaveForPerson(dbt, draft, transform, converted);
    else addSql(dbt, draft, transform, converted);
  }
  reportLeftOut(dbt, draft, nodes);
}

function addSql(
  dbt: DbtProject,
  draft: Draft,
  transform: DraftTransform,
  converted: Exclude<Converted, { kind: 'refused' }>,
) {
  const { node } = transform;
  transform.sql = converted.sql;
  if (converted.kind === 'expanded' && converted.frozen.length > 0) {
    const { frozen } = converted;
    const message = `Frozen: its Jinja looked at ${listed(frozen)}, and this SQL keeps what dbt saw then.`;
    transform.sql = `${commentOf(message)}\n${converted.sql}`;
    const help = frozen.includes('the warehouse')
      ? 'It is right only if dbt compiled it where its inputs were built. Edit it when their columns or values change.'
      : 'Check that it holds for production, and edit it when that changes.';
    report(draft, node, { kind: 'expanded', frozen, message, help });
    if (frozen.includes('the date') && holdsDateOfCompiling(dbt, converted.sql)) {
      report(draft, node, {
        kind: 'needs_person',
        message: 'Its SQL holds the date on which dbt compiled it, which is wrong on any later day.',
        help: "Write '{{ run_date }}' or current_timestamp in its place.",
      });
    }
  } else report(draft, node, { kind: converted.kind });
  if (node.config.materialized === 'ephemeral') {
    report(draft, node, { kind: 'note', message: 'An ephemeral model is now a view.' });
  }
  addHooks(dbt, draft, transform);
}

/** Or the day before or after, as in another time zone. */
function holdsDateOfCompiling({ manifest }: DbtProject, sql: string): boolean {
  const compiled = Date.parse(manifest.metadata.generated_at);
  return datesIn(sql).some((date) => Math.abs(date - compiled) < 2 * DAY);
}

function leaveForPerson(
  dbt: DbtProject,
  draft: Draft,
  transform: DraftTransform,
  { message, help }: Converted & { kind: 'refused' },
): void {
  const { node, path } = transform;
  const original = `${path}.${node.language === 'python' ? 'py' : 'jinja'}`;
  makePlaceholder(dbt, transform);
  draft.files.set(original, `${node.raw_code}\n`);
  const extension = posix.extname(original);
  const fails = `It is a paused command that fails; dbt's code is in the ${extension} file beside it.`;
  const hasHooks = [node.config['pre-hook'], node.config['post-hook']].some((hooks) => hooks?.length);
  const hooks = hasHooks ? ' Its hooks are left out too.' : '';
  report(draft, node, { kind: 'needs_person', message: `${message} ${fails}${hooks}`, help });
}

function reportLeftOut({ manifest }: DbtProject, draft: Draft, nodes: DbtNode[]): void {
  for (const node of nodes.filter(({ resource_type }) => resource_type === 'analysis')) {
    report(draft, node, { kind: 'note', message: 'An analysis builds nothing, and is left out.' });
  }
  for (const node of Object.values(manifest.disabled ?? {})
    .flat()
    .filter(isModelOrSnapshot)) {
    const entry = { node: node.unique_id, from: node.original_file_path };
    draft.entries.push({ kind: 'note', ...entry, message: 'It is disabled in dbt, and is left out.' });
  }
}
