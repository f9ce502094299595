import { PROJECT_FILES, SQL_EXTENSION } from '../../compile/load/files.ts';
import { type Diagnostic, reworded } from '../../diagnostics/diagnostic.ts';
import { excerptLines, type LineLookup } from '../../diagnostics/print.ts';
import type { ShownDiagnostic } from '../data/project.ts';

const SEVERITIES = ['error', 'warning', 'note'];
const WITHHELD = {
  message: 'a setting is wrong',
  help: 'This file may hold passwords, so only `etlcraft compile` says more.',
  notes: undefined,
  excerpt: undefined,
};

type Mask = (text: string) => string;

/** The gravest come first. */
export function shownDiagnostics(
  diagnostics: Diagnostic[],
  lineAt: LineLookup,
  hideEnv: Mask,
  most?: number,
): ShownDiagnostic[] {
  const ordered = SEVERITIES.flatMap((wanted) => diagnostics.filter(({ severity }) => severity === wanted));
  return ordered.slice(0, most).map((diagnostic) => withoutSecrets(diagnostic, lineAt, hideEnv));
}

/** Only SQL is quoted. `etlcraft.yml` may hold passwords, and a complaint about it may repeat part of one. */
function withoutSecrets(diagnostic: Diagnostic, lineAt: LineLookup, hideEnv: Mask): ShownDiagnostic {
  const { code, file } = diagnostic;
  if (code === 'invalid-config' && PROJECT_FILES.includes(file)) return { ...diagnostic, ...WITHHELD };
  const lines = SQL_EXTENSION.test(file) ? excerptLines(diagnostic, lineAt) : [];
  return { ...reworded(diagnostic, hideEnv), excerpt: lines.join('\n') || undefined };
}
