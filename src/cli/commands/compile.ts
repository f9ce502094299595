import { join } from 'node:path';
import { plural } from '../../diagnostics/words.ts';
import { MANIFEST_PATH, writeManifest } from '../../manifest/file.ts';
import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { compileProject, countDiagnostics, parseVars } from '../load.ts';

export default function compile(cli: Cli, options: { strict?: boolean; var?: string[] }): number {
  const { manifest, diagnostics } = compileProject(cli, parseVars(options.var));
  const ok = manifest !== undefined && !(options.strict && diagnostics.length > 0);
  if (ok) writeManifest(join(cli.root, MANIFEST_PATH), manifest);
  if (cli.isJson) {
    cli.printJson({ ok, diagnostics });
    return ok ? EXIT.done : EXIT.usage;
  }
  cli.printDiagnostics(diagnostics);
  if (!ok) {
    cli.report('error', `${countDiagnostics(diagnostics)}; the manifest was not written`);
    return EXIT.usage;
  }
  const transforms = plural(Object.keys(manifest.transforms).length, 'transform');
  const groups = plural(Object.keys(manifest.groups).length, 'group');
  const warnings = diagnostics.length > 0 ? `, with ${plural(diagnostics.length, 'warning')}` : '';
  cli.print(`Compiled ${transforms} in ${groups} to ${MANIFEST_PATH}${warnings}.`);
  return EXIT.done;
}
