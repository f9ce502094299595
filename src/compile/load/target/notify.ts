import type { Target } from '../../../manifest/types.ts';
import { MINUTE } from '../../../schedule/time.ts';
import type { TargetYaml } from '../config.ts';
import { readDuration } from '../timing.ts';
import type { Path, YamlFile } from '../yaml/file.ts';

const KINDS = ['webhook', 'command', 'heartbeat'];

/** Checks a target's `notify`, and reads its `remind` and `page_url`. No message quotes a notifier, since a URL is a secret. */
export function readAlerting(
  yaml: YamlFile<unknown>,
  path: Path,
  { notify = [], remind, page_url }: TargetYaml,
): Pick<Target, 'remind_ms' | 'page_url'> {
  for (const [index, notifier] of notify.entries()) {
    const at = [...path, 'notify', index];
    if (KINDS.filter((kind) => kind in notifier).length !== 1) {
      const help = 'Start each with `- `. A `format` goes under its `webhook`, without one.';
      yaml.report(at, 'each entry of `notify` has exactly one of `webhook`, `command` and `heartbeat`', help);
    } else if ('format' in notifier && !('webhook' in notifier)) {
      yaml.report([...at, 'format'], 'only a `webhook` has a `format`', 'Remove it.');
    }
  }
  const ms = readDuration(yaml, [...path, 'remind'], remind);
  if (ms !== undefined && ms < MINUTE) {
    const help = 'Write a time such as 24h, or remove the key to be told at every tick.';
    yaml.report([...path, 'remind'], '`remind` must be at least a minute', help);
  }
  const page = page_url === undefined ? undefined : readPageUrl(yaml, [...path, 'page_url'], page_url);
  return { ...(ms !== undefined && { remind_ms: ms }), ...(page !== undefined && { page_url: page }) };
}

/** Gives it in the form to which a view can be appended. A wrong one is not quoted, since it may hold a password. */
function readPageUrl(yaml: YamlFile<unknown>, path: Path, text: string): string | undefined {
  const refuse = (fault: string, help: string) => yaml.report(path, `\`page_url\` ${fault}`, help);
  if (text.includes('{{'))
    return refuse(
      'takes no expression',
      'Type the address itself. It is no secret, since every alert shows it.',
    );
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:')
    return refuse('is not an http or https URL', 'Write it whole, such as https://etl.example.com/prod/.');
  if (url.username || url.password)
    return refuse('holds a user or a password', 'Remove them, since every alert would show them.');
  if (url.search || url.hash) return refuse('goes on after its path', 'Remove all from the `?` or `#` on.');
  // A bar would end the address in a chat service's link.
  const folder = url.pathname.replaceAll('|', '%7C');
  return `${url.origin}${folder}${folder.endsWith('/') ? '' : '/'}`;
}
