/** Kinds of attached database in which only the server knows the default schema. */
const WITHOUT_MAIN = new Set(['mysql', 'iceberg', 'uc_catalog', 'unity_catalog']);
const FILE_TYPES = new Set(['duckdb', 'sqlite']);

/** What the type of an ATTACH says of its database. */
export function attachedDatabase(type: string, defaultSchema: string) {
  if (type.startsWith('postgres')) return { schema: 'public', isFile: false };
  return { schema: WITHOUT_MAIN.has(type) ? undefined : defaultSchema, isFile: FILE_TYPES.has(type) };
}
