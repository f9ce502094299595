import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_FILES, ProjectFiles, SQL_EXTENSION } from '../../compile/load/files.ts';
import { messageOf, UsageError } from '../../diagnostics/failure.ts';
import type { Dialect } from '../../sql/index.ts';
import { Project } from '../project/project.ts';
import { planAdoption } from './adopt/plan.ts';
import { projectFileOf } from './adopt/project-file.ts';
import { copyTemplate, templateFiles } from './template.ts';

const TEMPLATE_DIALECT: Dialect = 'duckdb';

export interface InitRequest {
  dir?: string | undefined;
  dialect?: Dialect | undefined;
}

/** Adopts the SQL files in a folder, or else copies the template there. */
export function init(project: Project, { dir = project.options.projectDir ?? '.', dialect }: InitRequest) {
  const folder = project.resolve(dir);
  if (PROJECT_FILES.some((name) => existsSync(join(folder, name)))) {
    throw new UsageError(
      `${folder} is a project already`,
      'Run `etlcraft compile` there, or name another folder.',
    );
  }
  const present = new ProjectFiles(folder).list('.');
  // The template is written for DuckDB, so another dialect starts with no transforms.
  if (
    !present.some((file) => SQL_EXTENSION.test(file)) &&
    (dialect ?? TEMPLATE_DIALECT) === TEMPLATE_DIALECT
  ) {
    const kept = templateFiles().filter((file) => existsSync(join(folder, file)));
    const created = writingIn(folder, () => copyTemplate(folder, kept));
    return { folder, created, dialect: TEMPLATE_DIALECT, details: { dir, kept, adopted: undefined } };
  }
  const plan = planAdoption(folder, present, dialect);
  writingIn(folder, () => {
    mkdirSync(join(folder, plan.transforms), { recursive: true });
    writeFileSync(join(folder, 'etlcraft.yml'), projectFileOf(plan), { flag: 'wx' });
  });
  const { manifest, diagnostics } = new Project(project.host, { projectDir: folder }).compile();
  return {
    folder,
    created: ['etlcraft.yml'],
    dialect: plan.dialect.name,
    dialect_reason: plan.dialect.reason,
    compiles: manifest !== undefined,
    diagnostics,
    details: { dir, kept: [], adopted: { plan, manifest } },
  };
}

function writingIn<T>(folder: string, write: () => T): T {
  try {
    return write();
  } catch (cause) {
    throw new UsageError(
      `cannot create a project in ${folder}: ${messageOf(cause)}`,
      'Name a folder that you may write to.',
    );
  }
}
