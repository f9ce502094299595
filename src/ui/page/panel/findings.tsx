import { useAnalysis } from '../columns/analysis.tsx';
import { DiagnosticCards } from '../diagnostics.tsx';
import { Prose } from '../parts/messages.tsx';

/** What `etlcraft check` says of a transform's SQL as it now stands. */
export function Findings({ id, file }: { id: string; file: string }) {
  const { analysis } = useAnalysis();
  if (analysis?.state !== 'done') return null;
  const diagnostics = analysis.diagnostics.filter((diagnostic) => diagnostic.file === file);
  const reason = analysis.unchecked.find(({ transform }) => transform === id)?.reason;
  return (
    <>
      <DiagnosticCards diagnostics={diagnostics} />
      {reason && (
        <p class="muted">
          <Prose text={`Unchecked: ${reason}.`} />
        </p>
      )}
    </>
  );
}
