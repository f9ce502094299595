import { type ManifestFiles, readDbtProject } from './dbt/read-project.ts';
import type { Draft, Entry } from './draft.ts';
import { importProject, importSettings } from './metadata/index.ts';
import { importModels } from './models/index.ts';
import { importRunHooks } from './models/run-hooks.ts';
import { verify } from './verify.ts';
import { checkOutput, filesOf, inOutput, writeFiles } from './write.ts';

/** Writes the project, and says what became of each part. All paths are absolute. */
export function importDbtProject(dir: string, output: string, manifests: ManifestFiles, gitignore: string) {
  checkOutput(dir, output);
  const dbt = readDbtProject(dir, manifests);
  const draft: Draft = { project: {}, transforms: new Map(), files: new Map(), entries: [] };
  draft.files.set('.gitignore', gitignore);
  importProject(dbt, draft);
  importModels(dbt, draft);
  importSettings(dbt, draft);
  importRunHooks(dbt, draft);
  const verified = inOutput(output, () => {
    writeFiles(output, filesOf(draft));
    return verify(draft, output);
  });
  const entries = [...new Map(draft.entries.map((entry) => [JSON.stringify(entry), entry])).values()];
  const ofKind = (wanted: Entry['kind']) =>
    entries.filter(({ kind }) => kind === wanted).map(({ kind: _, ...entry }) => entry);
  return {
    project: dbt.manifest.metadata.project_name,
    dialect: dbt.dialect,
    output,
    transforms: draft.transforms.size,
    translated: ofKind('translated'),
    expanded: ofKind('expanded'),
    needs_person: ofKind('needs_person'),
    notes: ofKind('note'),
    ...verified,
  };
}
