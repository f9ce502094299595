import type { SourceFile } from '../diagnostics/source.ts';
import { memoize } from '../manifest/memoize.ts';
import type { DataTest, Manifest, Transform, Vars } from '../manifest/types.ts';
import { formatUtc, type Interval, intervalOfDay } from '../schedule/interval.ts';
import { DAY } from '../schedule/time.ts';
import { quoteTable } from '../sql/index.ts';
import { type Env, type Rendered, render } from '../template/index.ts';
import type { Mode, Prepared, TableMap } from './prepared.ts';

/** What transforms are prepared for. One context serves a whole run, check or compilation. */
export interface RenderContext {
  manifest: Pick<Manifest, 'dialect' | 'timezone' | 'target' | 'vars' | 'macros'>;
  env: Env;
  /** Values that replace the manifest's. */
  vars?: Vars | undefined;
  /** Left out where the result must be the same on every day, as links must. */
  runDate?: string;
  /** By the transforms' files. One that is left out gets all the time from its `start` to the end of `runDate`. */
  intervals?: ReadonlyMap<string, Interval> | undefined;
  /** Tables that stand in for the project's own. Opaque SQL is not rewritten, so check `script.opaque` too. */
  tables?: TableMap;
  /** Set in an environment, by `confinement()`. */
  environment?: Confinement | undefined;
}

/** Keeps SQL inside an environment. It is passed in, so that nothing loads its code without one. */
export interface Confinement {
  script(prepared: Prepared, transform: Transform, context: RenderContext): Prepared;
  tests(tests: DataTest[], context: RenderContext): DataTest[];
}

export const ANY_DATE = '2001-02-03';
const ANY_INTERVAL: Interval = { start: Date.parse(ANY_DATE), end: Date.parse(ANY_DATE) + DAY };

/** While compiling, every template has the same interval. */
const formatInterval = memoize(({ start, end }: Interval) => ({
  start: formatUtc(start),
  end: formatUtc(end),
}));

export function intervalIn({ intervals, runDate, manifest }: RenderContext, transform: Transform): Interval {
  const given = intervals?.get(transform.file);
  if (given || runDate === undefined) return given ?? ANY_INTERVAL;
  const { end } = intervalOfDay(runDate, manifest.timezone);
  return { start: Math.min(transform.intervals?.start ?? 0, end), end };
}

export function withInterval(context: RenderContext, { file }: Transform, interval: Interval): RenderContext {
  return { ...context, intervals: new Map([[file, interval]]) };
}

/** Gives a template its values. `table` is the printed name that `this` stands for. */
export function renderTemplate(
  source: SourceFile,
  transform: Transform,
  table: string,
  context: RenderContext,
  mode: Mode,
): Rendered {
  const { dialect, target, vars, macros } = context.manifest;
  const { start, end } = formatInterval(intervalIn(context, transform));
  const values = {
    dialect,
    vars: context.vars ? { ...vars, ...context.vars } : vars,
    env: context.env,
    runDate: context.runDate ?? ANY_DATE,
    intervalStart: start,
    intervalEnd: end,
    isIncremental: mode === 'increment',
    target: { name: target.name, schema: target.schema },
    table: quoteTable(table, dialect),
  };
  return render(source, values, macros);
}
