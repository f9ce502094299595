import { useId, useRef, useState } from 'preact/hooks';
import type { Action, BackfillAction, RetryAction, RunAction } from '../../data/actions.ts';
import { useProject } from '../project.ts';
import { Field } from './parts.tsx';

interface Props<A> {
  action: A;
  onChange(action: A): void;
}

/** `choices` are the ids that can be picked, if the last answer named them. */
export function Options({ action, choices, onChange }: Props<Action> & { choices: string[] | undefined }) {
  // A refusal that names none must not take away the way to undo a choice.
  const known = useRef<string[]>([]);
  if (choices?.length) known.current = choices;
  const ids = known.current;
  if (action.kind !== 'run' && action.kind !== 'retry' && action.kind !== 'backfill') return null;
  return (
    <div class="options">
      {action.kind === 'run' && (
        <Field
          label="Run date, if not today"
          type="date"
          value={action.date ?? ''}
          onValue={(date) => onChange({ ...action, date: date || undefined })}
        />
      )}
      {action.kind === 'backfill' ? (
        <BackfillOptions action={action} onChange={onChange} />
      ) : (
        <RunOptions action={action} onChange={onChange} />
      )}
      {action.kind === 'retry' && (
        <Picker
          title="Choose what to repeat"
          ids={ids}
          picked={action.select}
          onChange={(select) => onChange({ ...action, select })}
        />
      )}
      {(ids.length > 1 || action.exclude) && (
        <Picker
          title="Leave some out"
          ids={ids}
          picked={action.exclude}
          onChange={(exclude) => onChange({ ...action, exclude })}
        />
      )}
    </div>
  );
}

function RunOptions({ action, onChange }: Props<RunAction | RetryAction>) {
  const { environment } = useProject().index.outline;
  return (
    <>
      {/* An environment has no gates. */}
      {!environment && (
        <Choice
          label="Gates"
          choices={[[undefined, 'as usual'], ['enforce'], ['warn'], ['off']]}
          value={action.gates}
          onChange={(gates) => onChange({ ...action, gates })}
        />
      )}
      <Switch
        label="Build incremental tables anew"
        flag="--full-refresh"
        isOn={action.fullRefresh}
        onChange={(fullRefresh) => onChange({ ...action, fullRefresh })}
      />
    </>
  );
}

function BackfillOptions({ action, onChange }: Props<BackfillAction>) {
  const { timezone } = useProject();
  const type = action.step ? 'datetime-local' : 'date';
  // A range is in dates, and with a step in times.
  function setStep(step: string | undefined) {
    const convert = (end: string) => (step ? end && `${end}T00:00`.slice(0, 16) : end.slice(0, 10));
    onChange({ ...action, step, from: convert(action.from), to: convert(action.to) });
  }
  return (
    <>
      <Field
        // An input drops a value that does not suit its type.
        key={`from ${type}`}
        label={action.step ? `From (${timezone})` : 'First date'}
        type={type}
        required
        value={action.from}
        onValue={(from) => onChange({ ...action, from })}
      />
      <Field
        key={`to ${type}`}
        label={action.step ? 'Up to, not including' : 'Last date'}
        type={type}
        required
        value={action.to}
        onValue={(to) => onChange({ ...action, to })}
      />
      <Field
        key="step"
        label="Step, if not a day"
        placeholder="such as 1h"
        value={action.step ?? ''}
        onValue={(step) => setStep(step.trim() || undefined)}
      />
      <Choice
        label="Together with"
        choices={[[undefined, 'nothing else'], ['upstream'], ['downstream']]}
        value={action.with}
        onChange={(direction) => onChange({ ...action, with: direction })}
      />
      <Switch
        label="Accept transforms that append"
        flag="--allow-append"
        isOn={action.allowAppend}
        onChange={(allowAppend) => onChange({ ...action, allowAppend })}
      />
    </>
  );
}

interface ChoiceProps<T> {
  label: string;
  choices: [value: T | undefined, text?: string][];
  value: T | undefined;
  onChange(value: T | undefined): void;
}

function Choice<const T extends string>({ label, choices, value, onChange }: ChoiceProps<T>) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={value ?? ''}
        onChange={({ currentTarget }) => onChange(choices[currentTarget.selectedIndex]?.[0])}
      >
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice ?? ''}>
            {text ?? choice}
          </option>
        ))}
      </select>
    </div>
  );
}

interface SwitchProps {
  label: string;
  /** A refusal's help names the option as the command does. */
  flag: string;
  isOn: boolean | undefined;
  onChange(isOn: true | undefined): void;
}

function Switch({ label, flag, isOn = false, onChange }: SwitchProps) {
  return (
    <label class="check">
      <input type="checkbox" checked={isOn} onChange={() => onChange(isOn ? undefined : true)} />
      <span>
        {label} <code class="muted unbroken">{flag}</code>
      </span>
    </label>
  );
}

interface PickerProps {
  title: string;
  ids: string[];
  picked: string[] | undefined;
  onChange(picked: string[] | undefined): void;
}

function Picker({ title, ids, picked = [], onChange }: PickerProps) {
  const [isOpen, setOpen] = useState(picked.length > 0);
  const offered = [...new Set([...ids, ...picked])];
  if (offered.length === 0) return null;
  function toggle(id: string) {
    const next = picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id];
    onChange(next.length > 0 ? next : undefined);
  }
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {title}
        {picked.length > 0 && ` (${picked.length})`}
      </summary>
      <fieldset aria-label={title}>
        {isOpen &&
          offered.map((id) => (
            <label key={id} class="check">
              <input type="checkbox" checked={picked.includes(id)} onChange={() => toggle(id)} />
              <code>{id}</code>
            </label>
          ))}
      </fieldset>
    </details>
  );
}
