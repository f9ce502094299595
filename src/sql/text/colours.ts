const KEYWORDS = `all alter and as asc begin between by case cast commit create cross delete desc distinct drop
  else end except exists false from full group having if in inner insert intersect into is join left like limit
  matched merge not null on or order outer over partition qualify recursive replace right select set table temp
  temporary then true truncate union update using values view when where window with`;

/** Only for colour, so it need not know every dialect. Each group is named for its class. */
const TOKEN = new RegExp(
  [
    String.raw`(?<comment>--.*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<template>\{\{.{0,200}?\}\}+)`,
    String.raw`(?<literal>'[^']*'|\b\d+(?:\.\d+)?\b)`,
    String.raw`(?<keyword>(?<!\.)\b(?:${KEYWORDS.replace(/\s+/g, '|')})\b)`,
    String.raw`"[^"]*"|\w+|[^]`,
  ].join('|'),
  'gi',
);

interface Token {
  text: string;
  kind: string | undefined;
}

export function colouredLines(sql: string): Token[][] {
  let line: Token[] = [];
  const lines = [line];
  for (const match of sql.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name]);
    for (const [index, text] of match[0].split('\n').entries()) {
      if (index > 0) {
        line = [];
        lines.push(line);
      }
      const last = line.at(-1);
      if (last && last.kind === kind) last.text += text;
      else line.push({ text, kind });
    }
  }
  return lines;
}
