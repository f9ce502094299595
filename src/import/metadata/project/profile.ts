// The `profiles.yml` in the dbt project. The one in the user's home folder is never opened.
import { join } from 'node:path';
import { memoize } from '../../../manifest/memoize.ts';
import type { DbtProject } from '../../dbt/project.ts';
import type { Yaml } from '../../draft.ts';
import { readYaml } from '../dbt-files.ts';
import { mappingOf } from '../values.ts';

interface Profile {
  /** Those for the manifest's adapter. */
  outputs: Map<string, Yaml>;
  /** The name of the target that dbt compiled for, which `outputs` may lack. */
  compiled: string;
  /** That target's schema as it is written, with any Jinja. Empty if it is not known. */
  schema: string;
  /** The names of the outputs for other adapters. */
  others: string[];
}

export const profileOf = memoize(readProfile);

function readProfile(dbt: DbtProject): Profile {
  const profile = mappingOf(readYaml(join(dbt.dir, 'profiles.yml'))[String(dbt.settings.profile)]);
  const outputs = new Map<string, Yaml>();
  const others: string[] = [];
  for (const [name, settings] of Object.entries(mappingOf(profile.outputs))) {
    if (mappingOf(settings).type !== dbt.manifest.metadata.adapter_type) others.push(name);
    else outputs.set(name.replace(/[^\w-]/g, '_'), mappingOf(settings));
  }
  const compiled = compiledTarget(dbt, outputs, profile.target);
  const { schema, dataset } = outputs.get(compiled) ?? {};
  return { outputs, compiled, schema: String(schema ?? dataset ?? ''), others };
}

/** The manifest does not name its target. It is the profile's default, unless only another fits its names. */
function compiledTarget(dbt: DbtProject, outputs: Map<string, Yaml>, stated: unknown): string {
  const agrees = (written: unknown, actual: string | undefined) =>
    typeof written !== 'string' || written.includes('{') || written.toLowerCase() === actual?.toLowerCase();
  const fits = (name: string) => {
    const { schema, dataset, database, dbname, project, path } = outputs.get(name) ?? {};
    const stem =
      typeof path === 'string' && !path.includes('{')
        ? path
            .replace(/\?.*/, '')
            .split(/[/\\:]/)
            .at(-1)
            ?.split('.')[0]
        : undefined;
    return (
      agrees(schema ?? dataset, dbt.schema) && agrees(database ?? dbname ?? project ?? stem, dbt.database)
    );
  };
  const names = [...outputs.keys()];
  const candidates = [...names.filter((name) => String(stated).includes(name)), ...names];
  if (outputs.has(String(stated))) candidates.unshift(String(stated));
  return candidates.find(fits) ?? candidates[0] ?? 'dev';
}
