import {
  PREVIEW_PATH,
  type Preview,
  type PreviewRequest,
  type Refusal,
  type Refused,
  START_PATH,
  type Started,
  type StartRequest,
  TOKEN_HEADER,
} from '../../data/actions.ts';

export type Reply<T> = { answer: T; refusal?: undefined } | { answer?: undefined; refusal: Refusal };

export function requestPreview(request: PreviewRequest, token: string): Promise<Reply<Preview>> {
  return post(PREVIEW_PATH, request, token, 'Nothing was changed.');
}

export function requestStart(request: StartRequest, token: string): Promise<Reply<Started>> {
  const help = 'It may have started all the same. Pressing the button again cannot start it twice.';
  return post(START_PATH, request, token, help);
}

/** `crypto.randomUUID` is missing from a page that came over plain HTTP from another machine. */
export function newRequestId(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join('-');
}

async function post<T>(path: string, body: object, token: string, helpIfLost: string): Promise<Reply<T>> {
  try {
    const response = await fetch(path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', [TOKEN_HEADER]: token },
      body: JSON.stringify(body),
    });
    const json = await response.json();
    if (response.ok) return { answer: json };
    const { refusal }: Partial<Refused> = json;
    if (refusal) return { refusal };
  } catch {
    // The connection was lost, or a proxy answered in the server's place.
  }
  return { refusal: { kind: 'request', message: 'the server did not answer', help: helpIfLost } };
}
