// One attempt at a command: the warehouse is let go, the command runs, and then its tables are tested.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startOf } from '../../diagnostics/diagnostic.ts';
import { messageOf, Unavailable } from '../../diagnostics/failure.ts';
import { redact } from '../../diagnostics/redact.ts';
import type { Ending } from '../../gates/ending.ts';
import type { CommandOutput, Reason, Warning } from '../../gates/reason.ts';
import { type Node, usesWarehouseItself } from '../../manifest/graph.ts';
import type { Connection } from '../../warehouse/index.ts';
import type { ActiveRun } from '../execute/active-run.ts';
import type { PlannedJob } from '../execute/job.ts';
import type { StopSignal } from '../stop-signal.ts';
import { type Exit, launch } from './launch.ts';
import { Output } from './output.ts';
import { readRowCount } from './rows-file.ts';
import { secretsOf } from './secrets.ts';
import { variablesFor } from './variables.ts';

interface CommandAttempt {
  run: ActiveRun;
  node: Node;
  planned: PlannedJob;
  /** It is released before the command starts. */
  connection: Connection;
  /** Aborts with the run, and at the timeout. */
  stop: StopSignal;
  /** How the attempt ends once `stop` has aborted. */
  whenStopped(): Ending;
  /** Applies the job, which has no statements, but has the tests and the marker. */
  commit(connection: Connection, rows: number | null): Promise<Ending>;
  /** Collects what a person should know of a success. */
  warnings: Warning[];
}

const NOT_FOUND = 'Check its spelling and the PATH. A command starts in the folder of etlcraft.yml.';
const HELP_BY_STATUS: Record<number, string> = {
  126: 'The shell could not execute a file. Make it executable, or name its interpreter before it.',
  127: `The shell did not find a program. ${NOT_FOUND}`,
};
const HELP_BY_CODE: Record<string, string> = {
  ENOENT: `${NOT_FOUND} In a list, the program and each of its arguments are separate entries.`,
  EACCES: 'Make the file executable, or name its interpreter before it.',
};

export async function attemptCommand(attempt: CommandAttempt): Promise<Ending> {
  const { run, node } = attempt;
  const { options, emit } = run.runtime;
  const secrets = new Set([
    ...secretsOf(run.work.graph.manifest, options.env),
    ...attempt.planned.own.secrets,
  ]);
  const output = new Output(secrets, options.clock, (lines) =>
    emit({ type: 'command-output', run: run.id, id: node.id, lines }),
  );
  const result = await execute(attempt, output, secrets);
  const printed = output.end();
  return withOutput('status' in result ? result : await conclude(attempt, result.rows), printed);
}

/** Gives an `Ending` unless the command succeeded. */
async function execute(
  { run, node, planned, connection, stop, whenStopped, warnings }: CommandAttempt,
  output: Output,
  secrets: Set<string>,
): Promise<Ending | { rows: number | null }> {
  const { root, clock } = run.runtime.options;
  const { command = '', file } = node.transform;
  const failure = (message: string, help: string | undefined): Ending => ({
    status: 'failed',
    reason: { kind: 'error', message, help, place: node.transform.command_place ?? startOf(file) },
  });
  let folder: string | undefined;
  let takeBack: (() => void) | undefined;
  try {
    if (usesWarehouseItself(node.transform)) takeBack = await connection.lend();
    else await connection.release();
    folder = mkdtempSync(join(tmpdir(), 'etlcraft-command-'));
    const rowsFile = join(folder, 'rows');
    const env = variablesFor(run, planned, rowsFile);
    const onOutput = (text: string) => output.write(text);
    const exit = await launch({ command, cwd: root, env, folder, clock, signal: stop.aborting, onOutput });
    if (exit.is === 'stopped') {
      // A timeout is a failure like any other, to which `retries` apply.
      const ending = whenStopped();
      return ending.reason?.kind === 'timeout' ? ending : asPartial(ending);
    }
    if (exit.status !== 0) return failure(describeExit(exit), HELP_BY_STATUS[exit.status ?? 0]);
    if (exit.leftProcesses) warnings.push({ kind: 'left-processes' });
    const rows = readRowCount(rowsFile);
    if (rows === undefined) warnings.push({ kind: 'unreadable-row-count' });
    return { rows: rows ?? null };
  } catch (cause) {
    const help = HELP_BY_CODE[(cause as NodeJS.ErrnoException).code ?? ''];
    return failure(`the command could not be started: ${redact(messageOf(cause), secrets)}`, help);
  } finally {
    takeBack?.();
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}

function describeExit({ status, signal }: Extract<Exit, { is: 'exited' }>): string {
  return signal ? `the command was ended by ${signal}` : `the command ended with status ${status}`;
}

/** What the command has loaded stands whatever happens here, so no failure may lead to a repeat unasked. */
async function conclude(attempt: CommandAttempt, rows: number | null): Promise<Ending> {
  const { run, node, stop, warnings } = attempt;
  let connection: Connection | undefined;
  try {
    connection = await run.runtime.connections.connectWaiting(stop.aborting);
    if (!connection) return asPartial(attempt.whenStopped());
    for (const table of node.transform.writes) {
      if (!(await connection.kindOf(table))) warnings.push({ kind: 'not-written', table });
    }
  } catch (cause) {
    await connection?.release();
    if (!(cause instanceof Unavailable)) throw cause;
    const message = `the command succeeded, but that could not be recorded in the warehouse: ${cause.message}`;
    return asPartial({ status: 'failed', reason: { kind: 'unavailable', message, help: cause.help } });
  }
  const ending = await attempt.commit(connection, rows).finally(() => connection.release());
  return ending.status === 'success' ? ending : asPartial(ending);
}

function asPartial(ending: Ending): Ending {
  return { ...ending, reason: ending.reason && { ...ending.reason, partial: true } };
}

function withOutput(ending: Ending, output: CommandOutput | undefined): Ending {
  const reason: Reason = ending.reason ?? { kind: 'warnings' };
  return output ? { ...ending, reason: { ...reason, output } } : ending;
}
