import { useContext } from 'preact/hooks';
import { addDays, localDate } from '../../../schedule/time.ts';
import type { Action, Subject } from '../../data/actions.ts';
import { type Direction, useProject } from '../project.ts';
import { unitKey } from '../units.ts';
import { ActionsContext } from './context.ts';
import { verbOf } from './words.ts';

/** It only opens the dialog. Without `--actions` it is not there. */
export function ActionButton({ action, label = verbOf(action) }: { action: Action; label?: string }) {
  const actions = useContext(ActionsContext);
  if (!actions) return null;
  return (
    <button type="button" class="action" aria-haspopup="dialog" onClick={() => actions.open({ action })}>
      {label}
    </button>
  );
}

export function UnitActions({ subject }: { subject: Subject }) {
  const { index, status, timezone } = useProject();
  if (!useContext(ActionsContext)) return null;
  const isTransform = subject.kind === 'transform';
  const ids = isTransform ? [subject.name] : index.members(subject.name).map(({ id }) => id);
  const paused = new Set(status.paused);
  const isPaused = ids.every((id) => paused.has(id));
  const yesterday = addDays(localDate(status.now, timezone), -1);
  const runWith = (direction: Direction) =>
    isTransform &&
    index.dependencies(unitKey(subject), direction).length > 0 && (
      <ActionButton action={{ kind: 'run', subject, with: direction }} label={`Run with ${direction}`} />
    );
  return (
    <fieldset class="actions" aria-label="Actions">
      <ActionButton action={{ kind: 'run', subject }} />
      {runWith('upstream')}
      {runWith('downstream')}
      <ActionButton action={{ kind: 'backfill', subject, from: yesterday, to: yesterday }} />
      <ActionButton action={{ kind: isPaused ? 'resume' : 'pause', subject }} />
    </fieldset>
  );
}
