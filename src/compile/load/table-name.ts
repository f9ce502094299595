import { Failure } from '../../diagnostics/failure.ts';
import { type Naming, tableName } from '../../sql/index.ts';
import { withEnv } from '../../template/index.ts';
import type { Path, YamlFile } from './yaml/file.ts';

export function readTableName(
  yaml: YamlFile<unknown>,
  path: Path,
  typed: string,
  naming: Naming,
): string | undefined {
  const help = 'Write it as in SQL, such as raw.orders. Several tables go in a list: [raw.a, raw.b].';
  try {
    const table = tableName(typed.includes('{{') ? withEnv(typed, yaml.env) : typed, naming);
    return table ?? yaml.report(path, `\`${typed}\` is not the name of a table`, help);
  } catch (cause) {
    if (!(cause instanceof Failure)) throw cause;
    return yaml.report(path, cause.message, cause.help ?? '');
  }
}
