import { readSetup, withoutValues } from '../../../manifest/setup-sql.ts';
import type { Target } from '../../../manifest/types.ts';
import type { Dialect } from '../../../sql/index.ts';
import { hasOtherExpression } from '../../../template/index.ts';
import type { TargetYaml } from '../config.ts';
import { asList, type Path, type YamlFile } from '../yaml/file.ts';

/** A target's `setup`, and the databases that it attaches. */
export function readTargetSetup(
  yaml: YamlFile<unknown>,
  target: Path,
  { setup: typed }: TargetYaml,
  dialect: Dialect,
): Pick<Target, 'setup' | 'attached'> {
  const setup = asList(typed);
  const attached: [string, string][] = [];
  for (const [index, entry] of setup.entries()) {
    const path = [...target, 'setup', ...(Array.isArray(typed) ? [index] : [])];
    if (hasOtherExpression(entry)) {
      const help = `Write '{{ env "NAME" }}'. Between quotes, its value stays text.`;
      yaml.report(path, 'only `env` can be used here', help);
      continue;
    }
    const { statements, problem } = readSetup(withoutValues(entry), dialect);
    if (problem) yaml.report(path, problem.message, problem.help);
    for (const { attaches } of statements.map(({ statement }) => statement)) {
      if (attaches?.schema) attached.push([attaches.name, attaches.schema]);
    }
  }
  return {
    ...(setup.length > 0 && { setup }),
    ...(attached.length > 0 && { attached: Object.fromEntries(attached) }),
  };
}
