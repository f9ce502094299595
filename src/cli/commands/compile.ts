import { join } from 'node:path';
import { plural } from '../../diagnostics/words.ts';
import { MANIFEST_PATH, writeManifest } from '../../manifest/file.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { compileProject, countDiagnostics, parseVars } from '../load.ts';
import { printFindings } from '../print/findings.ts';

export default async function compile(
  cli: Cli,
  options: { strict?: boolean; var?: string[] },
): Promise<number> {
  const { manifest, diagnostics } = compileProject(cli, parseVars(options.var));
  if (manifest === undefined || (options.strict && diagnostics.length > 0)) {
    await printFindings(cli, { ok: false, diagnostics, summary: [] });
    if (!cli.isJson) cli.report('error', `${countDiagnostics(diagnostics)}; the manifest was not written`);
    return EXIT.usage;
  }
  writeManifest(join(cli.root, MANIFEST_PATH), manifest);
  const transforms = plural(Object.keys(manifest.transforms).length, 'transform');
  const groups = plural(Object.keys(manifest.groups).length, 'group');
  const warnings = diagnostics.length > 0 ? `, with ${plural(diagnostics.length, 'warning')}` : '';
  const summary = [`Compiled ${transforms} in ${groups} to ${MANIFEST_PATH}${warnings}.`];
  await printFindings(cli, { ok: true, diagnostics, summary });
  return EXIT.done;
}
