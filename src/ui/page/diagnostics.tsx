import { formatPlace } from '../../diagnostics/diagnostic.ts';
import type { ProjectData, ShownDiagnostic } from '../data/project.ts';
import { Command } from './parts/command.tsx';
import { Empty, Prose } from './parts/messages.tsx';
import { IS_FILE } from './resources.ts';

export function DiagnosticsView({ data }: { data: ProjectData }) {
  const { compiles, diagnostics, diagnosticsLeftOut } = data;
  if (diagnostics.length === 0) return <Empty title="The project compiles, with no warnings" />;
  return (
    <div class="sheet narrow">
      <h1>{compiles ? 'The project compiles, with warnings' : 'The project does not compile'}</h1>
      <p class="muted">
        {IS_FILE ? 'Mend these, and write the page again.' : 'Mend these; the page follows as you save.'} To
        see them in a terminal:
      </p>
      <Command words="compile" />
      <ul class="cards">
        {diagnostics.map((diagnostic, index) => (
          <DiagnosticCard key={index} diagnostic={diagnostic} />
        ))}
      </ul>
      {diagnosticsLeftOut > 0 && <p class="muted">… and {diagnosticsLeftOut} more.</p>}
    </div>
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
      <h2>
        <Prose text={message} />
      </h2>
      {excerpt?.trim() && <pre class="message">{excerpt}</pre>}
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
