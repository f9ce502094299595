import { type ComponentChildren, createContext } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import type { AnalysisData } from '../../data/columns.ts';
import { Prose } from '../parts/messages.tsx';
import { ProjectContext } from '../project.ts';
import { useResource } from '../resources.ts';
import { Catalog } from './catalog.ts';

interface Analysed {
  /** Undefined while the files do not compile, since its findings would be of an earlier version. */
  analysis: AnalysisData | undefined;
  /** Undefined while it first loads. */
  catalog: Catalog | undefined;
}

const WORKING: AnalysisData = { state: 'working' };

const AnalysisContext = createContext<Analysed>({ analysis: undefined, catalog: undefined });

export function AnalysisProvider({ compiles, children }: { compiles: boolean; children: ComponentChildren }) {
  // Asking starts the analysis, which would compete with the opening of the page.
  const isDue = useContext(ProjectContext) !== undefined;
  const { data: analysis = WORKING } = useResource('analysis', '', isDue);
  const { data: columns } = useResource('columns', '', isDue);
  const catalog = useMemo(() => columns && new Catalog(columns), [columns]);
  const value = useMemo(
    () => ({ analysis: compiles ? analysis : undefined, catalog }),
    [compiles, analysis, catalog],
  );
  return <AnalysisContext.Provider value={value}>{children}</AnalysisContext.Provider>;
}

export function useAnalysis(): Analysed {
  return useContext(AnalysisContext);
}

/** Says so whenever the columns that are shown may not be all, or may be out of date. */
export function AnalysisNote() {
  const { analysis, catalog } = useAnalysis();
  const text = noteOn(analysis, catalog?.isTraced === true);
  if (text === undefined) return null;
  return (
    <p class="muted">
      <Prose text={text} />
    </p>
  );
}

function noteOn(analysis: AnalysisData | undefined, isTraced: boolean): string | undefined {
  const onlyDeclared = 'Only the columns that the YAML declares are shown.';
  switch (analysis?.state) {
    case 'working':
      return isTraced ? 'Working out the columns again, after a change…' : 'Working out the columns…';
    case 'failed':
      return `The SQL could not be analysed: ${analysis.message}. ${onlyDeclared}`;
    case 'left-out':
      return `This file was written with \`--no-columns\`. ${onlyDeclared}`;
    default:
      return isTraced ? undefined : onlyDeclared;
  }
}
