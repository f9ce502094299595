import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Context } from '../app/context.ts';
import type { Project } from '../app/project/project.ts';
import { assignmentsIn } from '../app/project/vars.ts';
import { type Count, countOf } from '../app/requests.ts';
import { Failure, messageOf, Unavailable, UsageError } from '../diagnostics/failure.ts';
import { pageHtml } from './html.ts';
import { PageResources } from './resources/index.ts';

export interface DocsRequest {
  output?: string | undefined;
  runs?: Count | undefined;
  /** False leaves the SQL unanalysed, which is most of the work for a large project. */
  columns?: boolean | undefined;
}

const DEFAULT_OUTPUT = '.etlcraft/docs.html';
const DEFAULT_RUNS = 20;

/** Writes the page as one file. If the project does not compile, it shows the diagnostics. */
export async function writeDocs(project: Project, request: DocsRequest, context: Context) {
  const runs = countOf('--runs', request.runs, 0) ?? DEFAULT_RUNS;
  const resources = new PageResources(project, context);
  const { compiles, diagnostics } = resources.snapshot();
  // The file may be published, which is too much to stake on a guess at what is secret.
  project.hideVars(assignmentsIn(project.options.var));
  const file = outputFile(project, request.output);
  const [analysed, rest] = await Promise.all([
    resources.analysed(request.columns !== false),
    resources.everything(runs).catch(offerToLeaveRunsOut),
  ]).finally(() => resources.close());
  write(file, pageHtml({ ...rest, ...analysed }));
  return { ok: compiles, file, diagnostics };
}

/** A folder gets the file that a static host serves for it. */
function outputFile(project: Project, output: string | undefined): string {
  if (output === undefined) return join(project.root, DEFAULT_OUTPUT);
  const path = project.resolve(output);
  return output.endsWith('/') || output.endsWith(sep) ? join(path, 'index.html') : path;
}

/** A CI job often has no way to reach the audit store. */
function offerToLeaveRunsOut(cause: unknown): never {
  if (!(cause instanceof Failure)) throw cause;
  const help = `${cause.help ?? ''} With --runs 0, the page needs no audit store.`.trim();
  throw cause instanceof Unavailable
    ? new Unavailable(cause.message, help)
    : new UsageError(cause.message, help);
}

function write(file: string, html: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, html);
  } catch (cause) {
    const help = 'Give --output a file, or a folder with a `/` at its end, where you may write.';
    throw new UsageError(`cannot write ${file}: ${messageOf(cause)}`, help);
  }
}
