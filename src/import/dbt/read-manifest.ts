import { existsSync, readFileSync } from 'node:fs';
import { messageOf, UsageError } from '../../diagnostics/failure.ts';
import { asksForNoRows, readsEmptied } from '../../sql/text/dbt.ts';
import { isMapping } from '../metadata/values.ts';
import { damagedPart } from './shape.ts';
import type { DbtManifest, DbtNode } from './types.ts';

/** That of dbt 1.8 and later. */
const VERSION = 12;

export function isModelOrSnapshot({ resource_type }: DbtNode): boolean {
  return resource_type === 'model' || resource_type === 'snapshot';
}

export function isModelSnapshotOrSeed(node: DbtNode): boolean {
  return isModelOrSnapshot(node) || node.resource_type === 'seed';
}

export function readText(file: string): string {
  try {
    return readFileSync(file, 'utf8').replace(/^\uFEFF/, '');
  } catch (cause) {
    throw new UsageError(`cannot read ${file}: ${messageOf(cause)}`, 'Name a file that you may read.');
  }
}

/** `remedy` says which dbt command makes this manifest. */
export function readManifest(file: string, remedy: string): DbtManifest {
  if (!existsSync(file)) throw new UsageError(`there is no manifest at ${file}`, remedy);
  const value = parseJson(readText(file));
  const address = isMapping(value) && isMapping(value.metadata) && value.metadata.dbt_schema_version;
  const version = Number(/\/manifest\/v(\d+)\.json$/.exec(String(address))?.[1]);
  if (!version) throw new UsageError(`${file} is not a whole manifest of dbt`, remedy);
  if (version !== VERSION) {
    throw new UsageError(
      `${file} is a manifest of version ${version}, and only version ${VERSION} is known`,
      `Use dbt Core 1.8 to 1.11. ${remedy}`,
    );
  }
  const damaged = damagedPart(value);
  if (damaged) throw new UsageError(`${file} is damaged at \`${damaged}\``, remedy);
  const manifest = value as DbtManifest;
  checkCompiled(file, manifest, remedy);
  return manifest;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may hold a value of env_var.
    return undefined;
  }
}

function checkCompiled(file: string, { nodes }: DbtManifest, remedy: string): void {
  const models = Object.values(nodes).filter(isModelOrSnapshot);
  if (models.length > 0 && models.every(({ compiled_code }) => typeof compiled_code !== 'string')) {
    throw new UsageError(`${file} holds no compiled SQL: dbt only parsed the project`, remedy);
  }
  const isEmptied = ({ compiled_code, raw_code, depends_on }: DbtNode) =>
    !asksForNoRows(raw_code) &&
    depends_on.nodes?.some((id) => readsEmptied(compiled_code ?? '', String(nodes[id]?.relation_name)));
  if (models.some(isEmptied)) {
    throw new UsageError(`${file} was compiled with --empty, so its SQL reads no rows`, remedy);
  }
}
