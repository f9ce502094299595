import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { EMBEDDED_ID } from './data/resources.ts';

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="#3b66d1"><path d="M3 3l10 5-10 5" fill="none" stroke="#3b66d1"/><circle cx="3" cy="3" r="2.5"/><circle cx="3" cy="13" r="2.5"/><circle cx="13" cy="8" r="2.5"/></svg>`;

/** The whole page as one document. Given its resources, it needs no server. */
export function pageHtml(resources?: Record<string, unknown>): string {
  const script = bundled('main.js');
  const style = bundled('main.css');
  // Should some text ever get through as markup, the browser still runs and loads nothing else.
  const policy = [
    "default-src 'none'",
    `script-src '${digest(script)}'`,
    `style-src '${digest(style)}'`,
    `connect-src ${resources ? "'none'" : "'self'"}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>etlcraft</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<div id="app"></div>
${resources ? embedded(resources) : ''}
<script>${script}</script>
</body>
</html>
`;
}

/** The build puts the front end in `page/`, beside the bundle that holds this code. */
function bundled(file: string): string {
  const text = readFileSync(new URL(`page/${file}`, import.meta.url), 'utf8');
  // A browser does the same before it compares the text with its digest.
  return text.replace(/\r\n?/g, '\n');
}

function digest(text: string): string {
  return `sha256-${createHash('sha256').update(text).digest('base64')}`;
}

function embedded(resources: Record<string, unknown>): string {
  // Without a `<`, no text can end the element or open a comment.
  const json = JSON.stringify(resources).replaceAll('<', '\\u003c');
  return `<script type="application/json" id="${EMBEDDED_ID}">${json}</script>`;
}
