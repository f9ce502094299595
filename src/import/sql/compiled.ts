// dbt's compiled SQL, as one of our templates.
import { type Dialect, type Token, tokensOf } from '../../sql/index.ts';
import { withoutCtes } from '../../sql/text/dbt.ts';
import type { DbtProject } from '../dbt/project.ts';
import type { DbtNode } from '../dbt/types.ts';
import { escapeBraces, joinParts } from './handlebars.ts';
import { findTable, inputIn, localNames, nameIn } from './relations.ts';

/** Without the ephemeral models that dbt put in front. Undefined if they are not where dbt puts them. */
export function withoutEphemerals({ compiled_code, extra_ctes = [] }: DbtNode): string | undefined {
  if (typeof compiled_code !== 'string') return undefined;
  if (extra_ctes.length === 0) return compiled_code;
  return withoutCtes(
    compiled_code,
    extra_ctes.map(({ sql }) => sql),
  );
}

/** Names its tables as the rest of the project does. Strings and comments stay as they are. */
export function templateOfCompiled(dbt: DbtProject, node: DbtNode): string {
  const own = withoutEphemerals(node);
  const sql = tidy(own ?? node.compiled_code ?? '', dbt.dialect);
  const tokens = tokensOf(sql, dbt.dialect);
  const locals = localNames(tokens);
  const ephemerals = new Map(
    (own === undefined ? [] : (node.extra_ctes ?? []))
      .flatMap(({ id }) => dbt.manifest.nodes[id] ?? [])
      .map((ephemeral) => [`__dbt__cte__${ephemeral.alias}`.toLowerCase(), ephemeral]),
  );

  /** What stands for the name that starts at a token, and how many tokens that name has. */
  function replacementAt(index: number): [string, number] | undefined {
    const { word, kind } = tokens[index] as Token;
    if (word === undefined || tokens[index - 1]?.text === '.') return undefined;
    const ephemeral = ephemerals.get(word);
    const parts = ephemeral ? [] : dottedName(tokens, index);
    if (!ephemeral && parts.length < 3) return undefined;
    const relation = ephemeral ?? findTable(dbt, node, parts.slice(0, 3));
    if (!relation) return kind === 'quoted' && word === dbt.database?.toLowerCase() ? ['', 2] : undefined;
    const length = ephemeral ? 1 : 5;
    if (relation.unique_id === node.unique_id) return ['{{ this }}', length];
    const qualifiesColumn = tokens[index + length]?.text === '.';
    return [(qualifiesColumn ? nameIn : inputIn)(dbt, node, relation, locals), length];
  }

  const parts: string[] = [];
  let copied = 0;
  for (let index = 0; index < tokens.length; index++) {
    const [name, length = 0] = replacementAt(index) ?? [];
    if (name === undefined) continue;
    parts.push(escapeBraces(sql.slice(copied, tokens[index]?.start)), name);
    index += length - 1;
    copied = tokens[index]?.end ?? copied;
  }
  return joinParts([...parts, escapeBraces(sql.slice(copied))]);
}

function dottedName(tokens: Token[], first: number): (string | undefined)[] {
  const parts = [tokens[first]?.word];
  for (let index = first + 1; tokens[index]?.text === '.'; index += 2) parts.push(tokens[index + 1]?.word);
  return parts;
}

/** Removes the runs of blank lines that Jinja's tags leave behind. */
function tidy(sql: string, dialect: Dialect): string {
  let result = '';
  let copied = 0;
  for (const { start, end, text } of tokensOf(sql, dialect)) {
    const gap = sql.slice(copied, start);
    result += gap.includes('\n') ? tidyGap(gap) + text : gap + text;
    copied = end;
  }
  return (result + sql.slice(copied)).trim();
}

/** A line that held only a tag keeps its indentation, and so differs from one that its author left empty. */
function tidyGap(gap: string): string {
  const lines = gap.split('\n');
  const last = lines.pop();
  const kept = lines.filter((line, index) => index === 0 || line === '' || line.trim() !== '');
  return [...kept.map((line) => line.trimEnd()), last].join('\n').replace(/\n{3,}/g, '\n\n');
}
