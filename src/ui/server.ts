import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, isIP } from 'node:net';
import { type Context, warn } from '../app/context.ts';
import type { Project } from '../app/project/project.ts';
import { type Count, countOf } from '../app/requests.ts';
import { Failure, messageOf, UsageError } from '../diagnostics/failure.ts';
import { VERSIONS_PATH } from './data/resources.ts';
import { pageHtml } from './html.ts';
import { PageResources } from './resources/index.ts';

export interface ServeRequest {
  host?: string | undefined;
  port?: Count | undefined;
  /** Further names by which the server may be asked for. */
  allowHost?: string[] | undefined;
}

export interface Server {
  url: string;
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
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

/** `onError` is told why a request could not be answered. */
export async function serve(
  project: Project,
  { host = '127.0.0.1', allowHost = [], port: given }: ServeRequest,
  context: Context,
  onError: (cause: unknown) => void,
): Promise<Server> {
  const wanted = countOf('--port', given, 0, HIGHEST_PORT) ?? DEFAULT_PORT;
  // Node would take an empty host, as from an unset shell variable, for every address.
  if (host === '') throw new UsageError('--host is empty', 'Give an address, or leave it out for 127.0.0.1.');
  const resources = new PageResources(project, context, onError);
  const html = pageHtml();
  const server = createServer();
  try {
    await once(server.listen(wanted, host), 'listening');
  } catch (cause) {
    throw cannotListen(cause, host, wanted);
  }
  const { address, port } = server.address() as AddressInfo;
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
    if (request.method !== 'GET' && request.method !== 'HEAD') return text(405, 'This server only reads.');
    try {
      return await route(resources, html, request.url ?? '/');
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
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  return {
    url: `http://${reachableAt(address)}:${port}/`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

async function route(resources: PageResources, html: string, url: string): Promise<Answer> {
  const [path = '', query] = url.slice(1).split('?');
  if (path === '') return { status: 200, type: 'text/html', body: html };
  if (path === 'metrics')
    return { status: 200, type: 'text/plain; version=0.0.4', body: await resources.metrics() };
  if (path === VERSIONS_PATH) return json(await resources.versions());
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
