// `properties`: what Trino's WITH says of a query's table.
import type { Materialization } from '../../manifest/types.ts';
import { type Properties, propertyValue, quoteLiteral, readScript, tableClauses } from '../../sql/index.ts';
import type { PropertyYaml, TransformYaml } from '../load/config.ts';
import type { YamlFile } from '../load/yaml/file.ts';

const NAME = /^[a-z_][a-z\d_]*$/;

/** With their values as SQL. Those that cannot apply are reported. */
export function readProperties(
  yaml: YamlFile<TransformYaml>,
  materialize: Materialization | undefined,
): Properties | undefined {
  const entries = Object.entries(yaml.value.properties ?? {});
  if (entries.length === 0) return undefined;
  if (materialize === undefined || materialize === 'view') {
    const help = materialize
      ? 'Make it a table, or remove the key.'
      : 'Write WITH (...) in its CREATE TABLE.';
    return yaml.reportAt(
      yaml.place(['properties'], 'key'),
      '`properties` applies only to the table of a bare query',
      help,
    );
  }
  const properties: Properties = {};
  for (const [typed, value] of entries) {
    const name = typed.toLowerCase();
    const path = ['properties', typed];
    const sql = asSql(value);
    if (!NAME.test(name) || Object.hasOwn(properties, name)) {
      const message = NAME.test(name)
        ? `the property ${name} is set twice`
        : `${typed} is not the name of a property`;
      yaml.reportAt(
        yaml.place(path, 'key'),
        message,
        "Name each once, as the connector's manual does: `partitioning`, `format`.",
      );
    } else if (!isOneValue(sql)) {
      yaml.report(
        path,
        `the value of ${name} is not one SQL value`,
        'Close its quotes and brackets, or write plain text or a list, as in `partitioning: [day]`.',
      );
    } else {
      properties[name] = sql;
    }
  }
  return properties;
}

function asSql(value: PropertyYaml): string {
  if (Array.isArray(value)) return `ARRAY[${value.map((item) => quoteLiteral(item, 'trino')).join(', ')}]`;
  return propertyValue(String(value).trim());
}

function isOneValue(value: string): boolean {
  const start = 'create table t '.length;
  const sql = `create table t with (property = ${value}) as select 1`;
  const { problem, statements } = readScript(sql, { dialect: 'trino', schema: 'main' });
  if (problem || statements.length !== 1) return false;
  return tableClauses(sql, { start, end: sql.length }, 'trino').properties.property === value;
}
