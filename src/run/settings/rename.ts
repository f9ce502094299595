// `renamed_from`. The rename is a job of its own before the transform's, which then finds its table like any other.
import { newAttemptId } from '../../audit/queries/runs/attempts.ts';
import { Unavailable } from '../../diagnostics/failure.ts';
import type { Reason, Warning } from '../../gates/reason.ts';
import { namingOf } from '../../manifest/graph.ts';
import type { Transform } from '../../manifest/types.ts';
import { readScript } from '../../sql/index.ts';
import { TemplateError } from '../../template/index.ts';
import type {
  Connection,
  EngineError,
  Job,
  LastEndsChange,
  Rename,
  Surroundings,
} from '../../warehouse/index.ts';
import type { Steps } from '../environment/needs.ts';
import type { Overlay } from '../environment/overlay.ts';
import type { ActiveRun } from '../execute/active-run.ts';
import { rowsMatter } from '../execute/increments.ts';

const MOST_TRIES = 3;

interface Renaming {
  run: ActiveRun;
  connection: Connection;
  surroundings: Surroundings;
  /** Set in an environment. */
  steps?: Steps | undefined;
}

/** Gives a reason if the transform must fail, in which case nothing has changed. */
export async function followRename(renaming: Renaming, transform: Transform): Promise<Reason | undefined> {
  const { renamed_from, writes, grants } = transform;
  if (!renamed_from) return undefined;
  const { run, steps } = renaming;
  const rename = { from: renamed_from.table, to: writes[0] as string, place: renamed_from.place, grants: [] };
  const overlay = run.work.environment?.overlay;
  try {
    if (overlay && steps) await inEnvironment(renaming, overlay, steps, rename, rowsMatter(transform));
    else await inTarget(renaming, { ...rename, grants: grants?.privileges ?? [] }, rowsMatter(transform));
    return undefined;
  } catch (cause) {
    if (!(cause instanceof TemplateError)) throw cause;
    const message = overlay?.inUsersNames(cause.message) ?? cause.message;
    return { kind: 'error', message, help: cause.help, place: cause.place };
  }
}

async function inTarget(renaming: Renaming, rename: Rename, keepsRows: boolean): Promise<void> {
  const { run, connection, surroundings } = renaming;
  const { from, to } = rename;
  const found = await carryOut(renaming, rename);
  let warning: Warning | undefined;
  if (found === 'neither' && keepsRows) warning = { kind: 'nothing-to-rename', from, to };
  if (found === 'old') {
    run.runtime.emit({ type: 'table-renamed', from, to });
    const views = (await connection.viewsNaming(from)).filter((view) => !run.creatorOf(view)?.runsLater);
    if (views.length > 0) warning = { kind: 'views-left-behind', from, to, views };
  }
  if (warning) surroundings.onWarning?.(warning);
}

/** The target's table stays as it is. The environment renames its own, which it first copies if the rows matter. */
async function inEnvironment(
  renaming: Renaming,
  overlay: Overlay,
  steps: Steps,
  rename: Rename,
  keepsRows: boolean,
) {
  const { run, connection } = renaming;
  const { from, to, place } = rename;
  const old = { name: from, kind: 'table' } as const;
  const own = { ...rename, from: overlay.ownName(from), to: overlay.ownName(to) };
  if (overlay.resolve(to) !== to && overlay.contents.holds(old)) return;
  if (overlay.resolve(to) === to && !overlay.contents.holds(old)) {
    const found = await lookFor(connection, rename);
    if (found !== 'old' || !keepsRows || (await connection.kindOf(from)) === 'view') return;
    await steps.copy(old, place);
  }
  if ((await carryOut(renaming, own, [own.from])) !== 'old') return;
  overlay.contents.drop(old);
  overlay.contents.add({ name: to, kind: 'table' });
  run.runtime.emit({ type: 'table-renamed', from: own.from, to: own.to });
}

/** Which of the two names exists. Throws if both do. */
async function lookFor(
  connection: Connection,
  { from, to, place }: Rename,
): Promise<'old' | 'new' | 'neither'> {
  // The new name comes first, so that another run's rename between the two looks does not show as both.
  const hasNew = await connection.kindOf(to);
  const hasOld = await connection.kindOf(from);
  if (!hasOld) return hasNew ? 'new' : 'neither';
  if (!hasNew) return 'old';
  throw new TemplateError(
    place,
    `${from} cannot be renamed to ${to}, because both exist`,
    `To go on from the rows of ${from}, drop ${to}. To keep ${to}, drop ${from} or remove \`renamed_from\`.`,
  );
}

/** Says what it found. No attempt is recorded: wherever the process dies, the next run does what is left. */
async function carryOut({ run, connection, surroundings }: Renaming, rename: Rename, drops?: string[]) {
  const { store, options, setup } = run.runtime;
  for (let tries = 1; ; tries += 1) {
    const found = await lookFor(connection, rename);
    if (found === 'neither') return found;
    const lastEnds = await movedLastEnds(connection, rename, found === 'new');
    if (found === 'new' && lastEnds.length === 0) return found;
    const { onStep } = options;
    const job: Job = {
      ...surroundings,
      sql: '',
      script: readScript('', namingOf(setup)),
      writes: [rename.to],
      drops,
      tests: [],
      transaction: true,
      marker: { store: store.id, attempt: newAttemptId(run.id, false), at: options.clock.now() },
      rename,
      lastEnds,
      onStep: onStep && ((step) => onStep(`rename-${step}`, rename.to)),
    };
    const outcome = await connection.apply(job, run.stop.aborting);
    if (outcome.status === 'committed') return found;
    if (outcome.status !== 'lost') {
      const { message, help, place } = outcome.status === 'failed' ? outcome.error : CANCELLED;
      throw new TemplateError(place ?? rename.place, message, help ?? 'Run again.');
    }
    if (tries === MOST_TRIES) throw new Unavailable(outcome.message, 'Run again.');
  }
}

const CANCELLED: EngineError = { message: 'the rename was cancelled' };

/** A table that has its new name already, by hand or by a run that died, takes the record only if it has none. */
async function movedLastEnds(
  connection: Connection,
  { from, to }: Rename,
  isRenamed: boolean,
): Promise<LastEndsChange[]> {
  const ends = await connection.lastEnds(from);
  const hasEnds = Object.keys(ends).length > 0;
  if (isRenamed && !hasEnds) return [];
  const present = await connection.lastEnds(to);
  const hasOwn = Object.keys(present).length > 0;
  if (isRenamed ? hasOwn : !hasEnds && !hasOwn) return [];
  return [
    { table: to, before: present, after: ends },
    { table: from, before: ends, after: {} },
  ];
}
