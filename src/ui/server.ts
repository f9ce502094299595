import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, isIP } from 'node:net';
import { type RunContext, warn } from '../app/context.ts';
import type { Project } from '../app/project/project.ts';
import { type Count, countOf } from '../app/requests.ts';
import { Failure, messageOf, UsageError } from '../diagnostics/failure.ts';
import { Access, takeToken } from './actions/access.ts';
import { answerAction, isForAction } from './actions/http.ts';
import { Actions, NO_ACTIONS } from './actions/index.ts';
import { VERSIONS_PATH } from './data/resources.ts';
import { pageHtml } from './html.ts';
import { PageResources } from './resources/index.ts';

export interface ServeRequest {
  host?: string | undefined;
  port?: Count | undefined;
  /** Further names by which the server may be asked for. */
  allowHost?: string[] | undefined;
  actions?: boolean | undefined;
}

export interface Server {
  url: string;
  /** Set if one was made up for the actions, and so must be shown. */
  token: string | undefined;
  /** Waits for the actions to end, which the context's signals make them do. */
  close(): Promise<void>;
}

interface Answer {
  status: number;
  type: string;
  body: string;
}

const DEFAULT_PORT = 4640;
const HIGHEST_PORT = 65_535;
const LOCAL_NAMES = ['localhost', '127.0.0.1', '::1'];

const HEADERS = {
  allow: 'GET, HEAD',
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  // With `no-referrer`, a browser may withhold the page's own `Origin` too.
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

/** In another site's frame, a person could be led to click on an action. */
const NO_FRAMING = { 'content-security-policy': "frame-ancestors 'none'", 'x-frame-options': 'DENY' };

/** `onError` is told why a request could not be answered. */
export async function serve(
  project: Project,
  options: ServeRequest,
  context: RunContext,
  onError: (cause: unknown) => void,
): Promise<Server> {
  const { host = '127.0.0.1', allowHost = [], port: given, actions: hasActions } = options;
  const wanted = countOf('--port', given, 0, HIGHEST_PORT) ?? DEFAULT_PORT;
  // Node would take an empty host, as from an unset shell variable, for every address.
  if (host === '') throw new UsageError('--host is empty', 'Give an address, or leave it out for 127.0.0.1.');
  // Before anything is compiled or started, so that no template or command sees it.
  const givenToken = takeToken(project.env);
  const access = hasActions ? new Access(givenToken, allowHost) : undefined;
  const resources = new PageResources(project, context, onError);
  const actions = access && new Actions(project, resources.snapshot, { context, onError });
  const html = pageHtml();
  const server = createServer();
  try {
    await once(server.listen(wanted, host), 'listening');
  } catch (cause) {
    throw cannotListen(cause, host, wanted);
  }
  const { address, port } = server.address() as AddressInfo;
  resources.served = { ...options, port };
  const isLocal = address === '::1' || address.startsWith('127.');
  if (!isLocal) {
    const help = 'It has no login. Put it behind a proxy that has one.';
    warn(context, `anyone who can reach ${host} can read the project's SQL and its runs`, help);
  }
  const names = [...LOCAL_NAMES, host, ...allowHost].map((name) => name.toLowerCase());

  async function answer(request: IncomingMessage): Promise<Answer> {
    // Another site can point a name of its own at this address and then read the answers. It cannot do so
    // with a bare address, and behind a container's port the server does not know its own.
    const name = hostName(request.headers.host);
    if (!names.includes(name) && (isLocal || !isIP(name))) {
      return text(403, 'This server does not answer to that name. Start it with --allow-host to add one.');
    }
    try {
      if (isForAction(request)) {
        const { status, value } = await answerAction(request, access, actions);
        return { ...json(value), status };
      }
      if (request.method !== 'GET' && request.method !== 'HEAD') return text(405, 'This address only reads.');
      return await route(resources, actions, html, request.url ?? '/');
    } catch (cause) {
      onError(cause);
      return text(
        cause instanceof Failure ? 503 : 500,
        'The terminal of `etlcraft ui` says what went wrong.',
      );
    }
  }

  server.on('request', async (request, response) => {
    const { status, type, body } = await answer(request);
    const headers = { ...HEADERS, ...(actions && NO_FRAMING) };
    response.writeHead(status, { ...headers, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  return {
    url: `http://${reachableAt(address)}:${port}/`,
    token: givenToken === undefined ? access?.token : undefined,
    async close() {
      resources.close();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
      await actions?.ended();
    },
  };
}

async function route(
  resources: PageResources,
  actions: Actions | undefined,
  html: string,
  url: string,
): Promise<Answer> {
  const [path = '', query] = url.slice(1).split('?');
  if (path === '') return { status: 200, type: 'text/html', body: html };
  if (path === 'metrics')
    return { status: 200, type: 'text/plain; version=0.0.4', body: await resources.metrics() };
  if (path === VERSIONS_PATH) {
    const versions = await resources.versions();
    return json(actions ? { ...versions, history: `${versions.history} ${actions.version}` } : versions);
  }
  if (path === 'data/actions') return json(actions?.data() ?? NO_ACTIONS);
  const name = /^data\/(\w+)$/.exec(path)?.[1];
  const resource = name && (await resources.resource(name, new URLSearchParams(query).get('key') ?? ''));
  return resource ? json(resource) : text(404, 'There is nothing here.');
}

function json(value: unknown): Answer {
  return { status: 200, type: 'application/json', body: JSON.stringify(value) };
}

function text(status: number, message: string): Answer {
  return { status, type: 'text/plain', body: `${message}\n` };
}

/** The port is left out, because a tunnel changes it. */
function hostName(header = ''): string {
  return header
    .toLowerCase()
    .replace(/:\d+$/, '')
    .replace(/^\[(.*)\]$/, '$1');
}

function reachableAt(address: string): string {
  if (address === '0.0.0.0' || address === '::') return 'localhost';
  return isIP(address) === 6 ? `[${address}]` : address;
}

function cannotListen(cause: unknown, host: string, port: number): UsageError {
  const { code } = cause as NodeJS.ErrnoException;
  const anotherPort = 'Choose another with --port; --port 0 takes any that is free.';
  if (code === 'EADDRINUSE') return new UsageError(`port ${port} of ${host} is in use`, anotherPort);
  if (code === 'EACCES') return new UsageError(`you may not listen on port ${port}`, anotherPort);
  const help = 'Give --host an address of this machine, or 0.0.0.0 for all of them.';
  return new UsageError(`cannot listen on ${host}: ${messageOf(cause)}`, help);
}
