import { readFileSync } from 'node:fs';
import { UsageError } from '../../diagnostics/failure.ts';
import { importDbtProject } from '../../import/index.ts';
import type { Project } from '../project/project.ts';
import { pathInTemplate } from './template.ts';

interface ImportRequest {
  tool: string;
  dir: string;
  output: string;
  dbtManifest?: string | undefined;
  fullRefreshManifest?: string | undefined;
}

export type ImportResult = ReturnType<typeof importProject>;

/** Turns a dbt project into one of ours, in a new folder. */
export function importProject(project: Project, request: ImportRequest) {
  if (request.tool !== 'dbt') {
    throw new UsageError(
      `cannot import from \`${request.tool}\``,
      'Write `etlcraft import dbt DIR --output OUT`. For a folder of plain SQL, use `etlcraft init`.',
    );
  }
  const resolve = (file: string | undefined) => (file === undefined ? undefined : project.resolve(file));
  const manifests = {
    manifest: resolve(request.dbtManifest),
    fullRefreshManifest: resolve(request.fullRefreshManifest),
  };
  const gitignore = readFileSync(pathInTemplate('.gitignore'), 'utf8');
  return importDbtProject(
    project.resolve(request.dir),
    project.resolve(request.output),
    manifests,
    gitignore,
  );
}
