// An alert as each kind of webhook takes it. Its text comes from users' names, errors and data, so each format
// puts it where the service interprets no markup.
import { escapeControls } from '../../diagnostics/controls.ts';
import type { WebhookFormat } from '../../manifest/types.ts';
import type { Alert } from './notice.ts';

/** Slack takes 3,000 characters in a section. Two such parts also fit the 28 KB of Teams and the 32 KB of Google Chat. */
const LONGEST_PART = 2500;
const MOST_LINES = 25;
const OUTPUT_HEADING = 'Its last lines:';

/** The angle bracket that opens a mention or a link: `<!here>`, `<@U1>`, `<users/all>`, `<at>`, `<url|label>`. */
const OPENS_MARKUP = /<(?=[!@#]|\w+[:/]|\/?at\b|chat-|[^\s<>|]+\|)/gi;

const FORMATS: Record<WebhookFormat, (alert: Alert) => object> = {
  json,
  slack,
  teams,
  google_chat: googleChat,
};

export function bodyOf(alert: Alert, format: WebhookFormat = 'json'): string {
  return JSON.stringify(FORMATS[format](alert));
}

/** Some chat tools take this as it is, and show `text`. */
function json(alert: Alert) {
  const text = withoutMentions(plain(withOutput(alert.text, alert.cause?.output)));
  return { ...alert, text: alert.url ? `${text}\n${alert.url}` : text };
}

/** `plain_text` has no markup. The outer `text` is what a notification shows. */
function slack(alert: Alert) {
  const escaped = (text: string) =>
    text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const { text, output } = partsOf(alert, escaped);
  const section = (part: string) => ({
    type: 'section',
    text: { type: 'plain_text', text: part, emoji: false },
  });
  const link = alert.url && {
    type: 'section',
    text: { type: 'mrkdwn', text: `<${escaped(alert.url)}|${linkLabel(alert)}>`, verbatim: true },
  };
  return {
    text,
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      section(text),
      ...(output ? [section(`${OUTPUT_HEADING}\n${output}`)] : []),
      ...(link ? [link] : []),
    ],
  };
}

/** An Adaptive Card for a Workflows webhook. A TextRun has no Markdown, but it does evaluate `{{DATE(...)}}`. */
function teams(alert: Alert) {
  const escaped = (text: string) => withoutMentions(text).replace(/\{(?=\{)/g, '{ ');
  const { text, output } = partsOf(alert, escaped);
  const lines = (part: string, style = {}) =>
    part.split('\n').map((line) => ({
      type: 'RichTextBlock',
      spacing: 'None',
      inlines: [{ type: 'TextRun', text: line || ' ', ...style }],
    }));
  const tail = output ? [...lines(OUTPUT_HEADING), ...lines(output, { fontType: 'Monospace' })] : [];
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    body: [...lines(text), ...tail],
    ...(alert.url && { actions: [{ type: 'Action.OpenUrl', title: linkLabel(alert), url: alert.url }] }),
  };
  const attachment = { contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content };
  return { type: 'message', attachments: [attachment] };
}

/** Its text messages have no escapes, so all goes into a monospace block that no backquote can end. */
function googleChat(alert: Alert) {
  const { text, output } = partsOf(alert, (part) => withoutMentions(part).replaceAll('`', "'"));
  const link = alert.url ? [`<${alert.url}|${linkLabel(alert)}>`] : [];
  return { text: ['```', withOutput(text, output), '```', ...link].join('\n') };
}

/** It holds none of the users' text, since it stands in markup. */
function linkLabel({ run }: Alert): string {
  return run === undefined ? 'Open in etlcraft' : `Open run ${run}`;
}

function withOutput(text: string, output: string | undefined): string {
  return output ? `${text}\n${OUTPUT_HEADING}\n${output}` : text;
}

function plain(text: string): string {
  return escapeControls(text, '\n\t');
}

function withoutMentions(text: string): string {
  return text.replace(OPENS_MARKUP, '< ');
}

function partsOf({ text, cause }: Alert, escaped: (text: string) => string) {
  return {
    text: fitted(plain(text), escaped),
    output: cause?.output && fitted(plain(cause.output), escaped),
  };
}

/** What is too long loses its middle: the start says what failed, and the end often says why. */
function fitted(text: string, escaped: (text: string) => string): string {
  const characters = [...text];
  let result = escaped(text);
  for (let kept = Math.min(characters.length, LONGEST_PART) / 2; !fits(result); kept *= 0.9) {
    const count = Math.floor(kept);
    const ends = [characters.slice(0, count), characters.slice(characters.length - count)];
    result = escaped(ends.map((end) => end.join('')).join(' [...] '));
  }
  return result;
}

function fits(text: string): boolean {
  return text.length <= LONGEST_PART && text.split('\n').length <= MOST_LINES;
}
