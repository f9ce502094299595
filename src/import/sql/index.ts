import { filtersOneBatch, hasPlaceholder } from '../../sql/text/dbt.ts';
import type { DbtProject } from '../dbt/project.ts';
import { FULL_REFRESH_COMMAND } from '../dbt/read-project.ts';
import type { DbtNode } from '../dbt/types.ts';
import type { Draft } from '../draft.ts';
import { joinForms } from './both-forms.ts';
import { templateOfCompiled } from './compiled.ts';
import { reachesEnv, reachOf, type Sign } from './reach.ts';
import { isMicrobatch } from './relations.ts';
import { translate } from './translate/index.ts';

/** `sql` is one of our templates. `frozen` says what dbt looked at while it compiled, such as "the date". */
export type Converted =
  | { kind: 'translated'; sql: string }
  | { kind: 'expanded'; sql: string; frozen: string[] }
  | { kind: 'refused'; message: string; help: string };

const FROZEN: [Sign, string][] = [
  ['warehouse', 'the warehouse'],
  ['date', 'the date'],
  ['target', 'the target'],
  ['command', 'the command'],
  ['vars', 'variables'],
];

const BOTH_FORMS = `With its table built, run \`dbt compile\` and \`${FULL_REFRESH_COMMAND}\`. Then import again with --full-refresh-manifest target/full/manifest.json.`;

const refused = (message: string, help: string): Converted => ({ kind: 'refused', message, help });

/** The SQL of a model, a snapshot or a test: as written if that can be done, and else as dbt compiled it. */
export function convertSql(dbt: DbtProject, draft: Draft, node: DbtNode): Converted {
  const isHook = node.resource_type === 'operation';
  const translated = translate(dbt, draft, node, node.raw_code, isHook);
  return translated === undefined ? expand(dbt, node) : { kind: 'translated', sql: translated };
}

/** Jinja that belongs to a node, such as a hook, as one of our templates. Undefined if it needs expanding. */
export function translateText(
  dbt: DbtProject,
  draft: Draft,
  node: DbtNode,
  jinja: string,
): string | undefined {
  return translate(dbt, draft, node, jinja, true);
}

function expand(dbt: DbtProject, node: DbtNode): Converted {
  const signs = reachOf(dbt, node);
  if (reachesEnv(dbt, node, signs)) {
    return refused(
      'It needs expanding and reaches env_var, whose value may be in the SQL that dbt compiled.',
      'Write its SQL, with {{ literal (env "NAME") }} for each variable.',
    );
  }
  if (typeof node.compiled_code !== 'string') {
    return refused(
      'It needs expanding, and dbt did not compile it.',
      'Run `dbt compile` with no selection, and import again. If dbt cannot build it either, delete it.',
    );
  }
  if (hasPlaceholder(node.compiled_code)) {
    return refused(
      'A macro found no columns while dbt compiled it, and left a placeholder that selects the wrong ones.',
      'Build its inputs with dbt, and compile again. Or import the manifest that `dbt build` leaves.',
    );
  }
  if (isMicrobatch(node) && (signs.has('batch') || choosesInputs(node))) {
    return refused(
      'It needs expanding, and its compiled SQL does not show how it reads each batch.',
      "Write its SQL, and filter its inputs by '{{ interval_start }}' and '{{ interval_end }}'.",
    );
  }
  const frozen = FROZEN.filter(([sign]) => signs.has(sign)).map(([, words]) => words);
  const sql = templateOfCompiled(dbt, node);
  if (node.config.materialized !== 'incremental') return { kind: 'expanded', sql, frozen };
  const other = dbt.fullRefresh?.nodes[node.unique_id];
  const firstBuild = typeof other?.compiled_code === 'string' ? templateOfCompiled(dbt, other) : undefined;
  if (!signs.has('incremental') && (firstBuild === sql || !(firstBuild || sql.includes('{{ this }}')))) {
    return { kind: 'expanded', sql, frozen };
  }
  const doubt = doubtAboutForms(sql, firstBuild, signs.has('date'));
  if (doubt) return refused(`It is incremental and needs expanding, but ${doubt}.`, BOTH_FORMS);
  return { kind: 'expanded', sql: joinForms(sql, firstBuild ?? ''), frozen };
}

/** `.render()` lifts the filter from one input. The manifest of a run holds the times of one batch. */
function choosesInputs({ raw_code, compiled_code }: DbtNode): boolean {
  return /\.render\s*\(/.test(raw_code) || filtersOneBatch(compiled_code ?? '');
}

function doubtAboutForms(
  increment: string,
  firstBuild: string | undefined,
  isDated: boolean,
): string | undefined {
  if (firstBuild === undefined) return 'a manifest holds only one of its two forms';
  const [incrementReadsItself, firstReadsItself] = [increment, firstBuild].map((sql) =>
    sql.includes('{{ this }}'),
  );
  // The time of compiling makes two copies of one form differ.
  if (firstBuild === increment || (isDated && incrementReadsItself === firstReadsItself)) {
    return 'both manifests seem to hold the same form, as when its table is not built or it has `full_refresh: false`';
  }
  return firstReadsItself && !incrementReadsItself
    ? 'the two manifests seem to be swapped: only the full refresh reads its own table'
    : undefined;
}
