import { lineLookup } from '../../diagnostics/print.ts';
import { currentTimetable } from '../../explain/timetable.ts';
import { type Explanation, explain, type Step } from '../../explain/why.ts';
import { isLive } from '../../gates/outcome.ts';
import { describeUnit } from '../../manifest/graph.ts';
import { formatInstant } from '../../schedule/time.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { loadOrLastGood } from '../last-good.ts';
import { type Loaded, type LoadOptions, siteOf } from '../load.ts';
import { iso } from '../print/json.ts';
import { evidenceLines } from '../print/reason.ts';
import { paintStatus, plain } from '../print/table.ts';
import { readRecords } from '../runtime.ts';

/** Of a longer chain, the steps nearest to each end are shown. */
const STEPS_AT_EACH_END = 6;

export default async function why(cli: Cli, options: LoadOptions, name: string): Promise<number> {
  const loaded = loadOrLastGood(cli, options);
  const unit = loaded.graph.unit(name);
  const explanation = await readRecords(cli, siteOf(loaded), async (reader) =>
    explain(reader, await currentTimetable(reader, loaded.graph), unit, cli.io.clock.now()),
  );
  if (cli.isJson) cli.printJson(toJson(cli, explanation));
  else cli.print(toLines(cli, loaded, explanation));
  return EXIT.done;
}

function toJson(cli: Cli, { unit, steps, notes, remedies, nextRun }: Explanation) {
  return {
    id: unit.name,
    kind: unit.kind,
    status: steps[0]?.status ?? null,
    steps: steps.map(({ unit: { kind, name }, run, status, at, because, place }) => {
      return { id: name, kind, run, status, at: iso(at), reason: because ?? '', ...place };
    }),
    notes,
    remedies: remedies.map(({ advice, commands }) => ({
      advice,
      commands: commands.map((words) => cli.command(words)),
    })),
    next_run: iso(nextRun),
  };
}

function toLines(
  cli: Cli,
  { root, graph }: Loaded,
  { unit, steps, notes, remedies, nextRun }: Explanation,
): string[] {
  const { colors } = cli;
  const { timezone } = graph.manifest;
  const lineAt = lineLookup(root);
  const stepLines = ({ summary, status, reason, because }: Step, index: number) => {
    const hasMovedOn = status === 'success' || isLive(status);
    const lead = index === 0 ? '' : hasMovedOn ? 'since then, ' : 'because ';
    const end = because ? `: ${plain(because)}` : index === steps.length - 1 ? '.' : '';
    const heading = `${lead}${colors.bold(paintStatus(status, colors, summary))}${end}`;
    return [heading, ...(reason ? evidenceLines(reason, lineAt, colors) : [])];
  };
  const chain = steps.map(stepLines);
  const hidden = chain.length - 2 * STEPS_AT_EACH_END;
  if (hidden > 1) chain.splice(STEPS_AT_EACH_END, hidden, [`... through ${hidden} more ...`]);
  const paragraphs = [
    chain.length > 0 ? chain.flat() : [`${describeUnit(unit)} has not been in a manual or scheduled run.`],
    notes.map(plain),
    remedies.flatMap(({ advice, commands }) => [
      `${advice}:`,
      ...commands.map((words) => `  ${cli.command(words)}`),
    ]),
    [
      nextRun === undefined
        ? 'No tick is going to run it.'
        : `It runs next at ${formatInstant(nextRun, timezone)} (${timezone}).`,
    ],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}
