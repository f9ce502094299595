// These are patterns, not tokens, because a secret must be masked in SQL that cannot be read, and in a comment.
const TYPED_SECRETS = [
  /\b\w*(?:secret|password|passphrase|token|key|key_id|connection_string)\s*(?:=|\bto\b)?\s*'((?:[^']|'')+)'/gi,
  /\b\w*(?:password|passwd|pwd|token)=([^\s'&;]+)/gi,
  /:\/\/[^:/@\s']*:([^\s']+)@/g,
];

/** What looks like a password or a key. */
export function secretsIn(sql: string): string[] {
  return TYPED_SECRETS.flatMap((pattern) => [...sql.matchAll(pattern)]).map(([, secret = '']) => secret);
}
