import type { IncomingMessage } from 'node:http';
import {
  PREVIEW_PATH,
  type Preview,
  type Refusal,
  type Refused,
  START_PATH,
  type Started,
} from '../data/actions.ts';
import type { Access } from './access.ts';
import type { Actions } from './index.ts';
import { ActionRefused, refusalOf } from './refusal.ts';
import { previewRequestOf, startRequestOf } from './requests.ts';

/** Room for the ids of thousands of transforms. */
const LARGEST_BODY = 1_000_000;

/** Not 401 for the token: behind a proxy with a login, a browser would forget that login. */
const STATUSES: Record<Refusal['kind'], number> = {
  off: 403,
  token: 403,
  request: 400,
  changed: 409,
  target: 422,
  command: 422,
};

export function isForAction({ url, method }: IncomingMessage): boolean {
  return method === 'POST' && (url === `/${PREVIEW_PATH}` || url === `/${START_PATH}`);
}

/** `access` and `actions` are undefined while actions are off. */
export async function answerAction(
  request: IncomingMessage,
  access: Access | undefined,
  actions: Actions | undefined,
): Promise<{ status: number; value: Preview | Started | Refused }> {
  const value = await act(request, access, actions).catch((cause: unknown) => {
    if (!(cause instanceof ActionRefused)) throw cause;
    return { refusal: refusalOf(cause) };
  });
  return { status: 'refusal' in value ? STATUSES[value.refusal.kind] : 200, value };
}

async function act(request: IncomingMessage, access: Access | undefined, actions: Actions | undefined) {
  if (!access || !actions)
    throw new ActionRefused('off', 'this server only reads', 'Start it with `etlcraft ui --actions`.');
  access.check(request.headers);
  const body = await bodyOf(request);
  // A password manager may fill in the wrong field, and names and reasons are recorded.
  if (body.includes(access.token))
    throw new ActionRefused('request', 'the token was typed into another field', 'Take it out of there.');
  if (request.url === `/${PREVIEW_PATH}`) return actions.preview(previewRequestOf(body));
  return actions.start(startRequestOf(body));
}

function bodyOf(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LARGEST_BODY) chunks.push(chunk);
      else
        reject(new ActionRefused('request', 'the request is larger than 1 MB', 'Select fewer transforms.'));
    });
    request.on('end', () => resolve(Buffer.concat(chunks).toString()));
    request.on('error', () => reject(new ActionRefused('request', 'the request was cut off')));
  });
}
