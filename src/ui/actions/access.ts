import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { UsageError } from '../../diagnostics/failure.ts';
import { TOKEN_HEADER } from '../data/actions.ts';
import { ActionRefused } from './refusal.ts';

export const TOKEN_VARIABLE = 'ETLCRAFT_UI_TOKEN';
const SHORTEST_TOKEN = 16;

/** Removes it from the environment, which templates can read and commands inherit. */
export function takeToken(env: Record<string, string | undefined>): string | undefined {
  const token = env[TOKEN_VARIABLE];
  delete env[TOKEN_VARIABLE];
  return token;
}

/** Who may act: the page itself, with the token. */
export class Access {
  readonly token: string;
  readonly #allowedHosts: string[];

  /** Makes up a token if none is given. */
  constructor(given: string | undefined, allowedHosts: string[]) {
    // A secret that was read from a file often ends in a line break.
    this.token = given?.trim() ?? randomBytes(24).toString('hex');
    this.#allowedHosts = allowedHosts.map((name) => name.toLowerCase());
    const help = 'Make one with `openssl rand -hex 24`, or unset it to have one printed.';
    if (this.token.length < SHORTEST_TOKEN)
      throw new UsageError(`${TOKEN_VARIABLE} has fewer than ${SHORTEST_TOKEN} characters`, help);
    if (/[^!-~]/.test(this.token))
      throw new UsageError(`${TOKEN_VARIABLE} has a space, or a character that is not ASCII`, help);
  }

  /** Throws unless the request may act. */
  check(headers: IncomingHttpHeaders): void {
    if (!this.#isFromOwnPage(headers)) {
      const help = 'Behind a proxy, give the name in your address bar to --allow-host.';
      throw new ActionRefused('request', 'the request came from another site', help);
    }
    const given = headers[TOKEN_HEADER];
    // Digests are of one length, so that the time taken tells nothing of the token's.
    if (typeof given === 'string' && timingSafeEqual(digest(given), digest(this.token))) return;
    const help = `It was printed when \`etlcraft ui\` started, or given to that in ${TOKEN_VARIABLE}.`;
    throw new ActionRefused('token', given ? 'that is not the token' : 'an action needs the token', help);
  }

  /** A browser sends `Sec-Fetch-Site` only over HTTPS and to localhost. A program that is no browser sends neither. */
  #isFromOwnPage({ 'sec-fetch-site': site, origin, host }: IncomingHttpHeaders): boolean {
    if (site !== undefined) return site === 'same-origin';
    if (origin === undefined) return true;
    if (!URL.canParse(origin)) return false;
    const url = new URL(origin);
    return url.host === host?.toLowerCase() || this.#allowedHosts.includes(url.hostname);
  }
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
