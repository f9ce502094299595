// Tells our YAML from that of other tools, where both lie beside SQL files.
import { remark, startOf } from '../../diagnostics/diagnostic.ts';
import { filesWithKey, schemaErrors } from '../../manifest/schemas.ts';
import { ProjectFiles } from './files.ts';
import { YamlError } from './yaml/document.ts';
import { parseYaml } from './yaml/syntax.ts';

/** What a YAML file holds, or nothing if it cannot be read. That is not reported: the file may not be ours. */
export function peekAtYaml(root: string, file: string): Record<string, unknown> | undefined {
  const source = new ProjectFiles(root).read(file);
  try {
    return source && Object(parseYaml(source.text).value);
  } catch (cause) {
    if (cause instanceof YamlError) return undefined;
    throw cause;
  }
}

/** Whether most keys are ours. A misspelt one is then an error to mend, and no reason to leave the file out. */
export function hasOurKeys(value: object): boolean {
  const keys = Object.keys(value);
  const unknown = keys.filter((key) => filesWithKey(key).length === 0);
  return unknown.length === 0 || unknown.length < keys.length / 2;
}

/** A wide glob, meant for another tool's YAML, would otherwise hide settings that are added later. */
export function reportExcludedSettings(
  files: ProjectFiles,
  yaml: string,
  schema: 'transform' | 'group',
): void {
  const value = peekAtYaml(files.root, yaml);
  if (!value || Object.keys(value).length === 0 || schemaErrors(schema, value).length > 0) return;
  const message = `these settings of a ${schema} are not read, because \`exclude\` matches this file`;
  const help = 'To use them, narrow that glob in etlcraft.yml. If not, list this file there by its own path.';
  files.diagnostics.push(remark('ignored-setting', startOf(yaml), message, help));
}
