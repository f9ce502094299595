// Compiles the new project, and compares its links with dbt's.
import { compile } from '../compile/index.ts';
import type { Diagnostic } from '../diagnostics/diagnostic.ts';
import { listed } from '../diagnostics/words.ts';
import { isLink } from '../manifest/graph.ts';
import type { Manifest } from '../manifest/types.ts';
import { type Draft, type DraftTransform, report } from './draft.ts';
import { filesOf, writeFiles } from './write.ts';

interface Verified {
  compiles: boolean;
  /** Between models and snapshots. Null if the project does not compile. */
  links: { same: number; added: number; only_here: number } | null;
  diagnostics: Diagnostic[];
}

/** Adds `depends_on` for each of dbt's links that the SQL does not show. */
export function verify(draft: Draft, root: string): Verified {
  const needed = neededVariables(draft);
  // Stand-ins, so that the result is the same on any machine and no message holds a secret.
  const env = Object.fromEntries(needed.map((name) => [name, name.toLowerCase()]));
  if (needed.length > 0) {
    const message = `It reads these environment variables, which have no default: ${needed.join(', ')}.`;
    draft.entries.push({ kind: 'note', message });
  }
  let { manifest, diagnostics } = compile({ root, env });
  const compared = manifest && compareLinks(draft, manifest);
  if (compared && compared.changed.length > 0) {
    writeFiles(root, new Map(compared.changed.map(({ path, yaml }) => [`${path}.yml`, { yaml }])));
    ({ manifest, diagnostics } = compile({ root, env }));
  }
  for (const { severity, file, line, message, help } of diagnostics) {
    if (severity === 'note') continue;
    const isError = severity === 'error';
    const said = `${isError ? 'It does not compile' : 'It compiles with a warning'}: ${message}`;
    draft.entries.push({ kind: isError ? 'needs_person' : 'note', file, line, message: said, help });
  }
  return { compiles: manifest !== undefined, links: compared?.links ?? null, diagnostics };
}

function neededVariables(draft: Draft): string[] {
  const names = new Set<string>();
  for (const content of filesOf(draft).values()) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    for (const [, name = ''] of text.matchAll(/\benv \\?"(\w+)\\?"\s*[)}]/g)) names.add(name);
  }
  return [...names].sort();
}

function compareLinks(draft: Draft, manifest: Manifest) {
  const links = { same: 0, added: 0, only_here: 0 };
  const changed: DraftTransform[] = [];
  const imported = new Set([...draft.transforms.values()].map(({ id }) => id));
  for (const transform of draft.transforms.values()) {
    const { node, id, yaml } = transform;
    const theirs = new Set(
      (node.depends_on.nodes ?? []).flatMap((each) => draft.transforms.get(each)?.id ?? []),
    );
    theirs.delete(id);
    // A link that is not followed only orders a test.
    const found = (manifest.transforms[id]?.dependencies ?? [])
      .filter(isLink)
      .filter((link) => link.followed);
    const ours = new Set(found.map((link) => link.transform).filter((other) => imported.has(other)));
    const missing = [...theirs].filter((other) => !ours.has(other));
    const extra = [...ours].filter((other) => !theirs.has(other));
    links.same += theirs.size - missing.length;
    links.added += missing.length;
    links.only_here += extra.length;
    if (missing.length > 0) {
      yaml.depends_on = [...((yaml.depends_on as unknown[]) ?? []), ...missing];
      changed.push(transform);
      const message = `dbt runs it after ${listed(missing)}, which its SQL does not read. \`depends_on\` keeps that order.`;
      report(draft, node, { kind: 'note', message });
    }
    if (extra.length > 0) {
      const message = `It now runs after ${listed(extra)}, whose table it uses. dbt did not know of that link.`;
      report(draft, node, { kind: 'note', message });
    }
  }
  return { links, changed };
}
