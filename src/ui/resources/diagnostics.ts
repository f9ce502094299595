import { PROJECT_FILES, SQL_EXTENSION } from '../../compile/load/files.ts';
import { type Diagnostic, reworded } from '../../diagnostics/diagnostic.ts';
import { excerptLines, type LineLookup, lineLookup } from '../../diagnostics/print.ts';
import type { Findings, ShownDiagnostic } from '../data/project.ts';

const MOST_DIAGNOSTICS = 100;
const WITHHELD = {
  message: 'a setting is wrong',
  help: 'This file may hold passwords, so only `etlcraft compile` says more.',
  notes: undefined,
  excerpt: undefined,
};

type Mask = (text: string) => string;

/** The gravest come first. */
export function findingsOf(diagnostics: Diagnostic[], root: string, hideEnv: Mask): Findings {
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
  const notes = diagnostics.filter(({ severity }) => severity === 'note');
  const shown = [...errors, ...warnings, ...notes].slice(0, MOST_DIAGNOSTICS);
  const lineAt = lineLookup(root);
  return {
    diagnostics: shown.map((diagnostic) => withoutSecrets(diagnostic, lineAt, hideEnv)),
    diagnosticsLeftOut: diagnostics.length - shown.length,
  };
}

/** Only SQL is quoted. `etlcraft.yml` may hold passwords, and a complaint about it may repeat part of one. */
function withoutSecrets(diagnostic: Diagnostic, lineAt: LineLookup, hideEnv: Mask): ShownDiagnostic {
  const { code, file } = diagnostic;
  if (code === 'invalid-config' && PROJECT_FILES.includes(file)) return { ...diagnostic, ...WITHHELD };
  const lines = SQL_EXTENSION.test(file) ? excerptLines(diagnostic, lineAt) : [];
  return { ...reworded(diagnostic, hideEnv), excerpt: lines.join('\n') || undefined };
}
