import type { TestData } from '../../data/unit.ts';
import { UnitLink } from '../parts/links.tsx';
import { transformUnit } from '../units.ts';

/** Rows for a description list. */
export function Tests({ tests }: { tests: TestData[] }) {
  return (
    <>
      <dt>Tests</dt>
      <dd>
        {tests.length === 0 && <span class="muted">none</span>}
        {tests.map((test, index) => (
          <Test key={index} test={test} />
        ))}
      </dd>
    </>
  );
}

function Test({ test: { name, severity, table, of, sql, values } }: { test: TestData }) {
  return (
    <div class="test">
      <code>{name}</code> {table && <span class="muted">on {table} </span>}
      {of && (
        <span class="muted">
          of <UnitLink unit={transformUnit(of)} />{' '}
        </span>
      )}
      {severity === 'warn' && <span class="tag">warns</span>}
      {values && <pre>{values.map((value) => JSON.stringify(value)).join(', ') || 'no value but null'}</pre>}
      {sql && <pre>{sql.trimEnd()}</pre>}
    </div>
  );
}
