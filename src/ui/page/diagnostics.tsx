import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatPlace } from '../../diagnostics/diagnostic.ts';
import { formatCount } from '../../diagnostics/words.ts';
import type { AnalysisData } from '../data/columns.ts';
import type { Findings, ProjectData, ShownDiagnostic } from '../data/project.ts';
import { useAnalysis } from './columns/analysis.tsx';
import { Command } from './parts/command.tsx';
import { LongList } from './parts/long-list.tsx';
import { Prose } from './parts/messages.tsx';
import { IS_FILE } from './resources.ts';

const MOST_CARDS = 100;

/** What compiling and then binding have found. */
export function findingsIn(compiled: Findings, analysis: AnalysisData | undefined): Findings {
  if (analysis?.state !== 'done') return compiled;
  return { ...compiled, diagnostics: [...analysis.diagnostics, ...compiled.diagnostics] };
}

export function DiagnosticsView({ data }: { data: ProjectData }) {
  const { analysis } = useAnalysis();
  const { diagnostics, diagnosticsLeftOut } = findingsIn(data, analysis);
  return (
    <div class="sheet narrow diagnostics">
      <h1>{analysis ? verdictOn(diagnostics, analysis) : 'The project does not compile'}</h1>
      {analysis && <Coverage analysis={analysis} />}
      <p class="muted">
        {diagnostics.length > 0 &&
          (IS_FILE ? 'Mend these, and write the page again. ' : 'Mend these; the page follows as you save. ')}
        {analysis ? 'To run the unit tests and the other checks too:' : 'To see them in a terminal:'}
      </p>
      <Command words={analysis ? 'check' : 'compile'} />
      <DiagnosticCards diagnostics={diagnostics} />
      {diagnosticsLeftOut > 0 && <p class="muted">… and {formatCount(diagnosticsLeftOut)} more.</p>}
    </div>
  );
}

/** Compiling reads only the names of tables, so it alone does not show that all is well. */
function verdictOn(diagnostics: ShownDiagnostic[], analysis: AnalysisData): string {
  const has = (severity: ShownDiagnostic['severity']) =>
    diagnostics.some((each) => each.severity === severity);
  if (analysis.state === 'working') return 'The project compiles; its SQL is still being checked';
  if (analysis.state !== 'done') return 'The project compiles; its SQL is unchecked';
  if (has('error')) return 'The project compiles, but its SQL has errors';
  if (has('warning')) return 'The project compiles, with warnings';
  if (analysis.unchecked.length > 0) return 'The project compiles; some of its SQL is unchecked';
  return 'The project compiles, and no fault was found in its SQL';
}

function Coverage({ analysis }: { analysis: AnalysisData }) {
  if (analysis.state === 'failed') return <p>It could not be analysed: {analysis.message}.</p>;
  if (analysis.state !== 'done') return null;
  const [summary, ...reasons] = analysis.coverage;
  return (
    <div class="coverage">
      <p>{summary}</p>
      {reasons.map((reason) => (
        <p key={reason}>
          <Prose text={reason.trim()} />
        </p>
      ))}
    </div>
  );
}

export function DiagnosticCards({ diagnostics }: { diagnostics: ShownDiagnostic[] }) {
  if (diagnostics.length === 0) return null;
  return (
    <LongList class="cards" items={[...diagnostics.entries()]} most={MOST_CARDS}>
      {([index, diagnostic]) => <DiagnosticCard key={index} diagnostic={diagnostic} />}
    </LongList>
  );
}

function DiagnosticCard({ diagnostic }: { diagnostic: ShownDiagnostic }) {
  const { severity, code, message, excerpt, notes = [], help } = diagnostic;
  return (
    <li class={`card edged ${severity === 'error' ? 'failed' : 'skipped'}`}>
      <p>
        <span class="tag toned">
          {severity}: {code}
        </span>{' '}
        <span class="place">{formatPlace(diagnostic)}</span>
      </p>
      <p class="finding">
        <Prose text={message} />
      </p>
      {excerpt && <Excerpt text={excerpt} />}
      {notes.map((note) => (
        <p key={formatPlace(note) + note.message}>
          <span class="place">{formatPlace(note)}</span> <Prose text={note.message} />
        </p>
      ))}
      <p class="muted">
        <Prose text={help} />
      </p>
    </li>
  );
}

/** A long line is scrolled to its caret, which is the last character of the text. */
function Excerpt({ text }: { text: string }) {
  const caret = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const box = caret.current?.parentElement;
    if (caret.current && box) box.scrollLeft = caret.current.offsetLeft - (box.clientWidth * 2) / 3;
  }, [text]);
  return (
    <pre class="message excerpt">
      {text.slice(0, -1)}
      <strong ref={caret}>^</strong>
    </pre>
  );
}
