import { UsageError } from '../diagnostics/failure.ts';
import { readScript } from '../sql/index.ts';
import { type Env, TemplateError } from '../template/index.ts';
import { namingOf } from './graph.ts';
import { ANY_DATE, Templates } from './templates.ts';
import type { Manifest, Transform, Vars } from './types.ts';

/** Refuses variables under which a manifest's SQL would name other tables than its links were made from. */
export function assertSameTables(manifest: Manifest, vars: Vars, env: Env): void {
  if (Object.keys(vars).length === 0) return;
  const compiled = new Templates(manifest, env);
  const changed = new Templates(manifest, env, vars);
  const tablesOf = (templates: Templates, transform: Transform, isIncremental: boolean) => {
    const { text } = templates.transform(transform, { runDate: ANY_DATE, isIncremental });
    const { reads, writes } = readScript(text, namingOf(manifest));
    return JSON.stringify([reads, writes].map((uses) => uses.map(({ table }) => table).sort()));
  };
  const differs = (transform: Transform) => {
    try {
      return [false, true].some(
        (is) => tablesOf(compiled, transform, is) !== tablesOf(changed, transform, is),
      );
    } catch (cause) {
      // Reported with its place when the transform runs.
      if (cause instanceof TemplateError) return false;
      throw cause;
    }
  };
  const affected = Object.values(manifest.transforms).find((each) => each.templated && differs(each));
  if (!affected) return;
  throw new UsageError(
    `--var changes the tables that ${affected.file} reads or writes, so the manifest's links would be wrong`,
    'Give the same --var to `etlcraft compile`, or leave out --manifest.',
  );
}
