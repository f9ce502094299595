let collator: Intl.Collator | undefined;

/** Compares names as people do, with `group2` before `group10`. */
export function naturalOrder(a: string, b: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(a, b);
}
