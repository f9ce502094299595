import { useLayoutEffect, useRef } from 'preact/hooks';
import { isDate } from '../../../schedule/time.ts';
import { naturalOrder } from '../../data/order.ts';
import { isFiltered, RUN_KINDS, RUN_STATUSES, type RunQuery } from '../../data/run-query.ts';
import { useProject } from '../project.ts';
import { goTo, hrefOf } from '../route.ts';

/** The list with the same filters but for `changes`, from its latest run unless they say otherwise. */
export function listHref(query: RunQuery, changes: Record<string, string | undefined> = {}): string {
  return hrefOf('runs', '', { ...query, before: undefined, after: undefined, ...changes });
}

export function Filters({ query }: { query: RunQuery }) {
  const groups = useProject().status.groups.map(({ name }) => name);
  // A group that has left the project still has its runs.
  const known = new Set(query.group === undefined ? groups : [...groups, query.group]);
  const field = (name: keyof RunQuery) => ({
    value: query[name] ?? '',
    onChange: (value: string) => goTo(listHref(query, { [name]: value })),
  });
  return (
    <div class="toolbar filters">
      <Choice label="Group" choices={[...known].sort(naturalOrder)} {...field('group')} />
      <Choice label="Status" choices={RUN_STATUSES} {...field('status')} />
      <Choice label="Kind" choices={RUN_KINDS} {...field('kind')} />
      <DateField label="Started from" {...field('from')} />
      <DateField label="Started until" {...field('to')} />
      {isFiltered(query) && (
        <a class="clear" href="#/runs">
          Clear
        </a>
      )}
    </div>
  );
}

interface Field {
  label: string;
  value: string;
  onChange(value: string): void;
}

function Choice({ label, value, onChange, choices }: Field & { choices: readonly string[] }) {
  return (
    <label>
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        <option value="">any</option>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    </label>
  );
}

function DateField({ label, value, onChange }: Field) {
  const input = useRef<HTMLInputElement>(null);
  // As a property, the value would be written at every render, over a date that is half typed.
  useLayoutEffect(() => {
    if (input.current && input.current.value !== value) input.current.value = value;
  }, [value]);
  function changed({ value: typed, validity }: HTMLInputElement) {
    if (isDate(typed) || (typed === '' && !validity.badInput)) onChange(typed);
  }
  return (
    <label>
      <span>{label}</span>
      <input ref={input} type="date" max="2999-12-31" onChange={(event) => changed(event.currentTarget)} />
    </label>
  );
}
