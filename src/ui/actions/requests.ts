// Checks the shape of what was sent. The use cases check the values, as they do for a command line.
import {
  type Action,
  LONGEST_NAME,
  LONGEST_REASON,
  type PreviewRequest,
  type StartRequest,
} from '../data/actions.ts';
import { ActionRefused } from './refusal.ts';

type Check = (value: unknown) => boolean;
type Shape = Record<string, Check>;

const text: Check = (value) => typeof value === 'string' && value.length <= 4096;
const flag: Check = (value) => typeof value === 'boolean';
const ids: Check = (value) => Array.isArray(value) && value.every(text);
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const oneOf =
  (...allowed: unknown[]): Check =>
  (value) =>
    allowed.includes(value);
const subject: Check = (value) =>
  isObject(value) && oneOf('transform', 'group')(value.kind) && text(value.name);
const subjects: Check = (value) => Array.isArray(value) && value.every(subject);

const SELECTED = {
  subject,
  others: optional(subjects),
  with: optional(oneOf('upstream', 'downstream')),
  exclude: optional(ids),
};
const RUN_OPTIONS = { fullRefresh: optional(flag), gates: optional(oneOf('enforce', 'warn', 'off')) };

const ACTIONS: Record<Action['kind'], Shape> = {
  run: { ...SELECTED, ...RUN_OPTIONS, date: optional(text) },
  retry: { ...RUN_OPTIONS, run: Number.isSafeInteger, select: optional(ids), exclude: optional(ids) },
  backfill: { ...SELECTED, from: text, to: text, step: optional(text), allowAppend: optional(flag) },
  cancel: { run: Number.isSafeInteger },
  pause: { subject },
  resume: { subject },
};

const START: Shape = {
  fingerprint: text,
  requestId: (value) => typeof value === 'string' && /^[\w-]{8,64}$/.test(value),
  who: optional(text),
  reason: optional(text),
  target: optional(text),
};

/** These would break a line of the history, or make it read as another. */
const NOT_PLAIN = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u;

export function previewRequestOf(body: string): PreviewRequest {
  return parse(body, {}) as PreviewRequest;
}

export function startRequestOf(body: string): StartRequest {
  const request = parse(body, START) as StartRequest;
  const who = plainLine('your name', request.who, LONGEST_NAME);
  if (!who) throw new ActionRefused('request', 'an action needs your name', 'It is kept in the history.');
  return { ...request, who, reason: plainLine('the reason', request.reason, LONGEST_REASON) };
}

function plainLine(what: string, given: string | undefined, longest: number): string | undefined {
  const line = given?.trim() ?? '';
  if (line.length <= longest && !NOT_PLAIN.test(line)) return line || undefined;
  const help = `Write one line of up to ${longest} characters.`;
  throw new ActionRefused('request', `${what} is too long, or is not plain text`, help);
}

function parse(body: string, shape: Shape): unknown {
  let request: unknown;
  try {
    request = JSON.parse(body);
  } catch {
    throw malformed('it is not JSON');
  }
  if (!isObject(request) || !isObject(request.action)) throw malformed('it has no `action`');
  assertShape(request, { ...shape, action: isObject });
  const { kind } = request.action;
  if (!oneOf(...Object.keys(ACTIONS))(kind)) throw malformed('there is no such `kind` of action');
  assertShape(request.action, { ...ACTIONS[kind as Action['kind']], kind: text });
  return request;
}

/** An unknown key is refused, since to ignore it would do something other than what was asked. */
function assertShape(value: Record<string, unknown>, shape: Shape): void {
  const unknown = Object.keys(value).find((key) => !Object.hasOwn(shape, key));
  if (unknown !== undefined) throw malformed(`it takes no \`${unknown.slice(0, 40)}\``);
  const [wrong] = Object.entries(shape).find(([key, check]) => !check(value[key])) ?? [];
  if (wrong) throw malformed(`\`${wrong}\` is missing or wrong`);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function malformed(fault: string): ActionRefused {
  return new ActionRefused('request', `the request is malformed: ${fault}`, 'Reload the page.');
}
