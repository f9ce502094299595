// What an overlay does in the warehouse before a job.

import { newAttemptId } from '../../audit/queries/runs/attempts.ts';
import { Unavailable } from '../../diagnostics/failure.ts';
import type { Transform } from '../../manifest/types.ts';
import { redact, TemplateError } from '../../template/index.ts';
import type { Connection, Surroundings } from '../../warehouse/index.ts';
import type { Seeds } from '../execute/seeds.ts';
import type { RuntimeOptions } from '../options.ts';
import type { Steps } from './needs.ts';
import type { Overlay } from './overlay.ts';

interface StepSettings {
  options: Pick<RuntimeOptions, 'clock' | 'emit'>;
  signal: AbortSignal;
  /** Left out by `test`, which loads no seeds and has no run. */
  run?: { id: number; store: string; seeds: Seeds; surroundings: Surroundings; transform: Transform };
}

/** Whose markers those of `test` are. */
const NO_STORE = 'none';

export function stepsOn(connection: Connection, overlay: Overlay, settings: StepSettings): Steps {
  const { options, signal, run } = settings;
  return {
    connection,

    async copy({ name }, place) {
      const outcome = await (await connection.environment()).copy(name, signal);
      if (outcome.status === 'aborted')
        throw new TemplateError(place, 'the copy was cancelled', 'Run again.');
      if (outcome.status === 'failed')
        throw new TemplateError(place, overlay.inUsersNames(outcome.message), outcome.help);
      if (outcome.status !== 'copied') return outcome.status === 'present' ? [name] : [];
      options.emit({ type: 'copied-to-environment', table: name, rows: outcome.rows });
      // Outside, the store knows which dates were appended. The target's is not ours to open.
      if (run?.transform.uses_run_date && !run.transform.intervals && run.transform.appends?.includes(name)) {
        const message = `${name} is appended to by date, and its copy may hold this run's date already`;
        options.emit({
          type: 'warning',
          message,
          help: 'If so, its rows will be there twice. Choose another date with --date.',
        });
      }
      return outcome.names;
    },

    loadSeed:
      run &&
      (async (table) => {
        const reason = await run.seeds.load(connection, [table], signal, run.surroundings);
        if (reason?.kind === 'error')
          throw new TemplateError(reason.place, overlay.inUsersNames(reason.message), reason.help);
      }),

    createSchemas: async (schemas) => (await connection.environment()).createSchemas(schemas),

    // No attempt is recorded: if the process dies here, the next run creates it again.
    async create({ name, place, secrets, transform }, { sql, script, writes }) {
      const [table] = writes;
      const isBareQuery = transform?.materialize !== undefined && table !== undefined;
      const outcome = await connection.apply(
        {
          sql,
          script,
          writes,
          output: isBareQuery ? { table, materialize: 'view', increment: false } : undefined,
          tests: [],
          transaction: true,
          marker: {
            store: run?.store ?? NO_STORE,
            attempt: newAttemptId(run?.id ?? 0, false),
            at: options.clock.now(),
          },
          lockWaitMs: overlay.inside.manifest.target.lock_wait_seconds * 1000,
          ...run?.surroundings,
        },
        signal,
      );
      if (outcome.status === 'lost') throw new Unavailable(outcome.message, 'Run again.');
      if (outcome.status === 'committed') return options.emit({ type: 'created-in-environment', name });
      const message =
        outcome.status === 'failed' ? `that failed: ${outcome.error.message}` : 'that was cancelled';
      throw new TemplateError(place, redact(overlay.inUsersNames(message), secrets), '');
    },
  };
}
