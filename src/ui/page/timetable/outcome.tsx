import { listed } from '../../../diagnostics/words.ts';
import type { OutcomeData, WeekData } from '../../data/timetable.ts';
import { Command } from '../parts/command.tsx';
import { RunLink } from '../parts/links.tsx';
import { Prose } from '../parts/messages.tsx';
import { PauseList } from '../parts/pauses.tsx';
import { StatusLabel } from '../parts/status.tsx';
import type { Shown } from '../project.ts';
import { describeUnit } from '../units.ts';

const OUTCOMES: Record<OutcomeData['is'], { status: Shown; word: string; meaning?: string }> = {
  ran: { status: 'none', word: 'ran' },
  merged: { status: 'skipped', word: 'merged' },
  'passed-over': { status: 'skipped', word: 'passed over' },
  missed: { status: 'failed', word: 'missed', meaning: 'It got no run, and no scheduler will start one.' },
  paused: { status: 'cancelled', word: 'paused' },
  overdue: { status: 'failed', word: 'overdue' },
  due: { status: 'queued', word: 'due', meaning: 'A scheduler has yet to claim it.' },
  unattended: {
    status: 'none',
    word: 'no scheduler yet',
    meaning: 'No scheduler is on record as having had this schedule by then.',
  },
  unrecorded: {
    status: 'none',
    word: 'no record',
    meaning: 'The schedule had other times or was paused then, or `etlcraft prune` has removed the record.',
  },
};

/** A tick's own run goes by its number, and bears its status. */
export function OutcomeLabel({ outcome: { is, run } }: { outcome: OutcomeData }) {
  if (is !== 'ran' || !run) return <StatusLabel status={OUTCOMES[is].status} text={OUTCOMES[is].word} />;
  const { status, word } = stateOf(run);
  return <StatusLabel status={status} text={`run ${run.id} ${word}`} />;
}

export function Outcome({ outcome, week }: { outcome: OutcomeData; week: WeekData }) {
  const { is, run, message, command, pauses } = outcome;
  const schedules = outcome.schedules.flatMap((index) => week.schedules[index] ?? []).map(describeUnit);
  const text = message ?? OUTCOMES[is].meaning;
  return (
    <li class="outcome">
      <p class="facts">
        {is !== 'ran' && <OutcomeLabel outcome={outcome} />}
        {run && (
          <span>
            <RunLink run={run.id} /> <StatusLabel status={stateOf(run).status} text={stateOf(run).word} />
          </span>
        )}
      </p>
      <p class="muted">{schedules.length > 0 ? listed(schedules, 4) : 'apart from any schedule’s own run'}</p>
      {text && (
        <p>
          <Prose text={text} />
        </p>
      )}
      {command && <Command {...command} />}
      {pauses && <PauseList pauses={pauses} />}
    </li>
  );
}

function stateOf({ status, abandoned }: NonNullable<OutcomeData['run']>): { status: Shown; word: string } {
  return abandoned ? { status: 'failed', word: 'abandoned' } : { status, word: status };
}
