const QUOTED = /"[^"\\]*"|'[^'\\]*'|`[^`\\]*`/g;

/** Only the engine knows its types. This makes sure that the text cannot reach beyond a CAST. */
export function isTypeName(sql: string): boolean {
  const signs = sql.replace(QUOTED, 'x').replace(/(?<=,\s*)-(?=\d)/g, '');
  let depth = 0;
  let isType = /^\p{L}[\p{L}\p{N}_\s.,:()<>[\]]*$/u.test(signs);
  for (const sign of signs) {
    if ('(<['.includes(sign)) depth++;
    if (')>]'.includes(sign)) depth--;
    if (depth < 0 || (depth === 0 && sign === ',')) isType = false;
  }
  return isType && depth === 0;
}
