import { distance } from 'fastest-levenshtein';

/** The known word that `word` is most likely a misspelling of. */
export function nearest(word: string, known: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let best: string | undefined;
  let limit = Math.max(2, Math.floor(typed.length / 3));
  for (const candidate of known) {
    if (Math.abs(candidate.length - typed.length) > limit) continue;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits > limit || edits >= typed.length) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best;
}

/** "Did you mean ...?" if a known word is near, and `otherwise` if none is. */
export function suggest(word: string, known: Iterable<string>, otherwise: string): string {
  const match = nearest(word, known);
  return match === undefined ? otherwise : `Did you mean \`${match}\`?`;
}
