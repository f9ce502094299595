// A command gets the whole environment, and nothing says which part of it is secret. This is our best guess.
import { unescape as percentDecoded } from 'node:querystring';
import { typedSecrets } from '../../manifest/setup-sql.ts';
import type { Manifest } from '../../manifest/types.ts';
import type { Env } from '../../template/index.ts';

const SECRET_NAME =
  /PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|WEBHOOK|APIKEY|(^|_)(KEY|PASS|PAT|DSN)$|_KEY_|_PWD$/i;
const NAMES_A_FILE = /_(FILE|PATH|DIR)$/i;
const ENV_NAME = /\benv(?:\.|\s+\\?["'])(\w+)/g;
const PASSWORDS = [/:\/\/[^:/@\s]*:(\S+)@/g, /\b(?:password|pwd)=([^&;\s]+)/gi];

/** The values to mask in a command's output. */
export function secretsOf(manifest: Manifest, env: Env): Set<string> {
  const { warehouse, audit, notify } = manifest.target;
  const used = namesUsedBy(manifest);
  const isSecret = (name: string) => used.has(name) || namesASecret(name);
  const variables = Object.entries(env).map(([name, value = '']) => ({ name, value }));
  const urls = [warehouse, audit].flatMap((config) => ('url' in config ? config.url : []));
  const typed = [
    'password' in warehouse ? (warehouse.password ?? '') : '',
    'token' in warehouse ? (warehouse.token ?? '') : '',
    ...(manifest.target.setup ?? []).flatMap(typedSecrets),
    ...notify.map((notifier) => ('webhook' in notifier ? notifier.webhook : '')),
    ...notify.map((notifier) => ('heartbeat' in notifier ? notifier.heartbeat : '')),
    ...urls.flatMap(passwordsIn),
  ];
  return new Set([
    ...variables.filter(({ name }) => isSecret(name)).map(({ value }) => value),
    ...variables.flatMap(({ value }) => passwordsIn(value)),
    ...typed.filter((text) => !text.includes('{{')),
  ]);
}

/** Whether a setting looks like a secret by its name, or holds the password of a connection string. */
export function looksSecret(name: string, value: string): boolean {
  return namesASecret(name) || passwordsIn(value).length > 0;
}

function namesASecret(name: string): boolean {
  return SECRET_NAME.test(name) && !NAMES_A_FILE.test(name);
}

/** The variables that the target and the templates ask for, whose values are masked everywhere else too. */
function namesUsedBy({ target, macros, transforms }: Manifest): Set<string> {
  const templates = [
    JSON.stringify([target.warehouse, target.audit, target.notify, target.setup]),
    ...Object.values(macros).map(({ sql }) => sql),
    ...Object.values(transforms).flatMap(({ templated, sql, tests = [] }) => [
      templated ? sql : '',
      ...tests.map((test) => (test.kind === 'sql' && test.templated ? test.sql : '')),
    ]),
  ];
  return new Set(templates.flatMap((text) => [...text.matchAll(ENV_NAME)].map(([, name = '']) => name)));
}

/** A driver may print the password of a connection string by itself, and decoded. */
function passwordsIn(text: string): string[] {
  const found = PASSWORDS.flatMap((pattern) => [...text.matchAll(pattern)]);
  return found.flatMap(([, password = '']) => [password, percentDecoded(password)]);
}
