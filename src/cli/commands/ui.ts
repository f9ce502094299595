import { findRoot } from '../../compile/files.ts';
import { type Compiled, compile } from '../../compile/index.ts';
import { Failure, UsageError } from '../../diagnostics/failure.ts';
import { shellWord } from '../../diagnostics/words.ts';
import type { Env } from '../../template/index.ts';
import { serve } from '../../ui/server.ts';
import { Site } from '../../ui/site.ts';
import { ProjectSource } from '../../ui/source.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { type LoadOptions, loadManifest, parseVars } from '../load.ts';

interface UiOptions extends LoadOptions {
  port?: string;
  host?: string;
  allowHost?: string[];
}

const DEFAULT_PORT = '4640';
const HIGHEST_PORT = 65_535;

export default async function ui(cli: Cli, options: UiOptions): Promise<number> {
  const { port = DEFAULT_PORT, host = '127.0.0.1', allowHost = [] } = options;
  if (!/^\d+$/.test(port) || Number(port) > HIGHEST_PORT) {
    throw new UsageError(`\`${port}\` is not a port`, `Give --port a number from 0 to ${HIGHEST_PORT}.`);
  }
  // Node would take an empty host, as from an unset shell variable, for every address.
  if (host === '') throw new UsageError('--host is empty', 'Give an address, or leave it out for 127.0.0.1.');
  const onError = errorReporter(cli);
  const site = openSite(cli, options, onError);
  const server = await serve(site, { host, port: Number(port), allowedHosts: allowHost, onError });
  const stopped = new Promise((resolve) => cli.io.onSignal(resolve));
  if (!server.isLocal) {
    const help = 'It has no login. Put it behind a proxy that has one.';
    cli.report('warning', `anyone who can reach ${host} can read the project's SQL and its runs`, help);
  }
  if (cli.isJson) cli.printJson({ url: server.url });
  else cli.print(`Serving ${server.url} until you press Ctrl-C.`);
  await stopped;
  await server.close();
  return EXIT.done;
}

/** The site of the project, or of the manifest that `--manifest` names. Each compile prints its findings. */
export function openSite(cli: Cli, options: LoadOptions, onStoreFailure?: (failure: Failure) => void): Site {
  const { target } = cli.options;
  const { env, clock } = cli.io;
  const vars = parseVars(options.var);
  const manifestPath = options.manifest === undefined ? undefined : cli.resolve(options.manifest);
  const root = manifestPath ? (findRoot(cli.folder) ?? cli.folder) : cli.root;
  const compileWith = (recordingEnv: Env): Compiled => {
    if (manifestPath) return { manifest: loadManifest(cli, root, manifestPath), diagnostics: [] };
    const compiled = compile({ root, target, vars, env: recordingEnv });
    cli.printDiagnostics(compiled.diagnostics);
    return compiled;
  };
  const source = new ProjectSource({ root, env, manifestPath, compile: compileWith });
  const commandOptions = target === undefined ? '' : ` --target ${shellWord(target)}`;
  return new Site({ source, root, env, clock, commandOptions, onStoreFailure });
}

/** The page asks every second, so an error that lasts is reported once. */
function errorReporter(cli: Cli): (cause: unknown) => void {
  let last: string | undefined;
  return (cause) => {
    if (String(cause) === last) return;
    last = String(cause);
    if (cause instanceof Failure) cli.report('warning', cause.message, cause.help);
    else cli.log((cause instanceof Error && cause.stack) || last);
  };
}
