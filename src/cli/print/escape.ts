// Names and messages come from the user's files. In every format they stay text.

/** For a terminal or a CI log, where a control character, `##[` or a leading `::` could be taken for a command. */
export function oneLine(text: string): string {
  return text
    .replace(/[\p{Cc}\u2028\u2029]/gu, ' ')
    .replaceAll('##[', '## [')
    .replace(/^(\s*)::/, '$1: :');
}

/** A code span, in which neither markup nor a mention means anything. */
export function markdownCode(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longestRun + 1);
  const padding = longestRun > 0 ? ' ' : '';
  return `${fence}${padding}${oneLine(text)}${padding}${fence}`;
}

export function mermaidLabel(text: string): string {
  return `"${text.replace(/[^\p{L}\p{N}_. -]/gu, (sign) => `#${sign.codePointAt(0)};`)}"`;
}

export function dotString(text: string): string {
  return `"${oneLine(text).replace(/["\\]/g, '\\$&')}"`;
}
