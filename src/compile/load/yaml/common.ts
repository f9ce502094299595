// Reads the YAML that most files are written in with `js-yaml`, which is several times as fast as `yaml`. What a
// file means is still for `yaml` to say: errors, and every form on which the two might differ, are left to it.
import {
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import { Schema } from 'yaml';

/** The offsets of a value, of its key and of its parts. It is kept in place of the far larger syntax tree. */
export interface Outline {
  value: number;
  key: number;
  parts: Map<string, Outline> | undefined;
}

export interface ParsedYaml {
  value: unknown;
  outline: Outline;
}

/** Tabs and other invisible characters, a line of only spaces, a key marked with `?`, and a document's end. */
const UNCOMMON_TEXT = /[^\n -~\u00a1-\u2027\u202a-\ufefe\uff00-\ufffd]|^ +$|^[ -]*[?:]|^\.\.\./m;
const COMMON_KEY = /^[a-z_][\w.-]{0,200}$/i;
const COMMON_BLOCK_HEADER = /[|>]-?\n$/;
/** What `yaml` takes for a number, a boolean or null. */
const NOT_TEXT = new RegExp(
  new Schema({ schema: 'core' }).tags.flatMap(({ test }) => test?.source ?? []).join('|'),
);
const MAX_DEPTH = 30;

/** Undefined if the text is wrong or uncommon. */
export function parseCommonYaml(text: string): ParsedYaml | undefined {
  if (UNCOMMON_TEXT.test(text)) return undefined;
  let events: Event[];
  try {
    events = parseEvents(text, { maxDepth: MAX_DEPTH });
  } catch {
    return undefined;
  }
  return new Builder(text, events).document();
}

/** Makes values of the parser's events. Each method gives undefined at the first thing that is uncommon. */
class Builder {
  readonly #text: string;
  readonly #events: Event[];
  #next = 0;

  constructor(text: string, events: Event[]) {
    this.#text = text;
    this.#events = events;
  }

  document(): ParsedYaml | undefined {
    const [start, root] = this.#events;
    if (start?.type !== EVENT_ID.DOCUMENT || root?.type !== EVENT_ID.MAPPING) return undefined;
    if (start.directives.length > 0) return undefined;
    if (start.explicitStart && !this.#text.startsWith('---\n')) return undefined;
    this.#next = 1;
    const outline: Outline = { value: 0, key: root.start, parts: undefined };
    const value = this.#value(outline);
    const isOnlyDocument = this.#next === this.#events.length - 1;
    return value !== undefined && isOnlyDocument ? { value, outline } : undefined;
  }

  /** Also fills in the value's outline. */
  #value(outline: Outline): unknown {
    const event = this.#node();
    if (!event) return undefined;
    if (event.type === EVENT_ID.SCALAR) {
      const value = this.#scalar(event, outline);
      return this.#startsLine(outline.value) ? undefined : value;
    }
    const isFlow = event.style === COLLECTION_STYLE.FLOW;
    if (isFlow && this.#startsLine(event.start)) return undefined;
    outline.value = event.start;
    outline.parts = new Map();
    if (event.type === EVENT_ID.SEQUENCE) return this.#sequence(outline.parts);
    const isPairInList = isFlow && this.#text[event.start] !== '{';
    return isPairInList ? undefined : this.#mapping(outline.parts);
  }

  /** `yaml` takes the indentation of such a value from a comment above it, if there is one. */
  #startsLine(offset: number): boolean {
    let before = offset - 1;
    while (this.#text[before] === ' ') before--;
    return this.#text[before] === '\n';
  }

  /** The next event, if it starts a value that has no anchor or tag. */
  #node(): ScalarEvent | SequenceEvent | MappingEvent | undefined {
    const event = this.#events[this.#next++];
    return event && 'tagStart' in event && event.tagStart < 0 && event.anchorStart < 0 ? event : undefined;
  }

  #ends(): boolean {
    if (this.#events[this.#next]?.type !== EVENT_ID.POP) return false;
    this.#next++;
    return true;
  }

  #sequence(parts: Map<string, Outline>): unknown[] | undefined {
    const items: unknown[] = [];
    while (!this.#ends()) {
      const outline: Outline = { value: 0, key: 0, parts: undefined };
      const item = this.#value(outline);
      if (item === undefined) return undefined;
      outline.key = outline.value;
      parts.set(String(items.length), outline);
      items.push(item);
    }
    return items;
  }

  #mapping(parts: Map<string, Outline>): object | undefined {
    const mapping: Record<string, unknown> = {};
    while (!this.#ends()) {
      const key = this.#node();
      if (key?.type !== EVENT_ID.SCALAR || key.style !== SCALAR_STYLE.PLAIN) return undefined;
      const name = this.#text.slice(key.valueStart, key.valueEnd);
      // `in` finds a repeated key, and also `__proto__`.
      if (!COMMON_KEY.test(name) || NOT_TEXT.test(name) || name in mapping) return undefined;
      if (this.#text[key.valueEnd] !== ':') return undefined;
      const outline: Outline = { value: 0, key: key.valueStart, parts: undefined };
      const value = this.#value(outline);
      if (value === undefined) return undefined;
      parts.set(name, outline);
      mapping[name] = value;
    }
    return mapping;
  }

  #scalar(event: ScalarEvent, outline: Outline): unknown {
    const { style, valueStart, valueEnd } = event;
    if (valueStart < 0) return undefined;
    const source = this.#text.slice(valueStart, valueEnd);
    if (style === SCALAR_STYLE.LITERAL_BLOCK || style === SCALAR_STYLE.FOLDED_BLOCK) {
      const line = this.#text.slice(this.#text.lastIndexOf('\n', valueStart - 2) + 1, valueStart);
      const header = COMMON_BLOCK_HEADER.exec(line);
      if (!header || line.includes('#') || !source.startsWith(' ')) return undefined;
      outline.value = valueStart - header[0].length;
      return getScalarValue(this.#text, event);
    }
    if (source.includes('\n')) return undefined;
    if (style === SCALAR_STYLE.PLAIN) {
      outline.value = valueStart;
      return plainValue(source);
    }
    outline.value = valueStart - 1;
    const hasEscapes = style === SCALAR_STYLE.DOUBLE_QUOTED && source.includes('\\');
    return hasEscapes ? undefined : getScalarValue(this.#text, event);
  }
}

/** Undefined for a spelling such as 007 or 1.0, whose meaning depends on where it stands. */
function plainValue(source: string): unknown {
  if (!NOT_TEXT.test(source)) return source;
  if (source === 'true' || source === 'false') return source === 'true';
  if (source === 'null') return null;
  return String(Number(source)) === source ? Number(source) : undefined;
}
