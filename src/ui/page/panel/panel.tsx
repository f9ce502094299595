import type { Unit } from '../../../manifest/graph.ts';
import { GroupPanel } from './group.tsx';
import { OverviewPanel } from './overview.tsx';
import { TransformPanel } from './transform.tsx';

/** Beside the graph: what is selected, or else the project as a whole. */
export function Panel({ unit }: { unit: Unit | undefined }) {
  return (
    <aside class="panel" aria-label="Details" tabIndex={-1}>
      {unit === undefined && <OverviewPanel />}
      {unit?.kind === 'group' && <GroupPanel name={unit.name} />}
      {unit?.kind === 'transform' && <TransformPanel id={unit.name} />}
    </aside>
  );
}
