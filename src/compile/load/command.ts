// A YAML file with `command`, and no SQL file beside it, is a transform.
import { error, note, startOf } from '../../diagnostics/diagnostic.ts';
import type { Transform } from '../../manifest/types.ts';
import type { TransformYaml } from './config.ts';
import type { ProjectFiles } from './files.ts';
import { YamlError } from './yaml/document.ts';
import { asList, type YamlFile } from './yaml/file.ts';
import { parseYaml } from './yaml/syntax.ts';

const BUILDS_ITS_OWN = 'Remove it: the command builds its own tables, which `writes` names.';
/** The keys that apply only to SQL, each with its help. */
const SQL_KEYS = {
  materialize: BUILDS_ITS_OWN,
  schema: BUILDS_ITS_OWN,
  unique_key: BUILDS_ITS_OWN,
  partition_by: BUILDS_ITS_OWN,
  properties: BUILDS_ITS_OWN,
  updated_at: BUILDS_ITS_OWN,
  check_columns: BUILDS_ITS_OWN,
  deletes: BUILDS_ITS_OWN,
  valid_columns: BUILDS_ITS_OWN,
  on_schema_change: BUILDS_ITS_OWN,
  time_column: 'Remove it. The command gets ETLCRAFT_INTERVAL_START and ETLCRAFT_INTERVAL_END without it.',
  ignore_reads: 'Remove it, and leave those tables out of `reads`.',
  unit_tests: '`check` never executes a command. Use `tests`, which run after it.',
};

/** A file with a syntax error counts if it seems meant as a command, so that this error is what is reported. */
export function statesCommand(files: ProjectFiles, file: string): boolean {
  const text = files.read(file)?.text ?? '';
  try {
    return Object.hasOwn(Object(parseYaml(text).value), 'command');
  } catch (cause) {
    if (!(cause instanceof YamlError)) throw cause;
    return /^command:/m.test(text);
  }
}

/** The keys that make a transform a command. Without `yaml`, an error has been reported. */
export function readCommand(yaml: YamlFile<TransformYaml> | undefined): Partial<Transform> {
  if (!yaml) return { command: '' };
  const refuse = (key: string, message: string, help: string) =>
    yaml.reportAt(yaml.place([key], 'key'), message, help);
  for (const [key, help] of Object.entries(SQL_KEYS)) {
    if (key in yaml.value) refuse(key, `\`${key}\` does not apply to a command`, help);
  }
  const { command: typed = '', template, transaction } = yaml.value;
  if (template)
    refuse(
      'template',
      'a command is never a template',
      'Remove it, and read ETLCRAFT_RUN_DATE and ETLCRAFT_VAR_<NAME>.',
    );
  if (transaction)
    refuse(
      'transaction',
      'a command cannot run in a transaction',
      'Remove it, and let the command begin and commit its own.',
    );
  const command = Array.isArray(typed) ? typed.map(String) : typed;
  const words = asList(command);
  if (words[0]?.trim() === '')
    yaml.report(['command'], '`command` names no program', 'Write what is to run.');
  if (words.some((word) => word.includes('\0')))
    yaml.report(['command'], '`command` holds a NUL character, which no program can be given', 'Remove it.');
  return { command, command_place: yaml.place(['command']) };
}

export function reportCommandBesideSql(
  files: ProjectFiles,
  yaml: YamlFile<TransformYaml>,
  sqlFile: string,
): void {
  const message = 'a transform is a command or a SQL file, and this is both';
  const help =
    'Rename one of the two files, which makes two transforms. Or remove `command`, or the SQL file.';
  const notes = [note(startOf(sqlFile), 'the SQL file of the same name')];
  files.diagnostics.push(error('invalid-config', yaml.place(['command'], 'key'), message, help, notes));
}
