import { Interrupted, type Message, type Progress } from '../../app/context.ts';
import { InvalidProject } from '../../app/project/project.ts';
import { WrongTargetName } from '../../app/project/protected.ts';
import { formatPlace } from '../../diagnostics/diagnostic.ts';
import { Failure, LocatedErrors, Unavailable, UsageError } from '../../diagnostics/failure.ts';
import { listed } from '../../diagnostics/words.ts';
import { WarehouseLocked } from '../../warehouse/errors.ts';
import type { Note, Refusal } from '../data/actions.ts';

type Hide = (text: string) => string;

const SEE_TERMINAL = 'The terminal of `etlcraft ui` has the details.';

/** A refusal that no command has. */
export class ActionRefused extends UsageError {
  readonly kind: Refusal['kind'];

  constructor(kind: Refusal['kind'], message: string, help?: string) {
    super(message, help);
    this.kind = kind;
  }
}

/** What the page is told of anything that was thrown. */
export function refusalOf(cause: unknown, hide: Hide = String): Refusal {
  if (cause instanceof ActionRefused) return { kind: cause.kind, ...shownNote(cause, hide) };
  return { kind: cause instanceof WrongTargetName ? 'target' : 'command', ...failureNote(cause, hide) };
}

export function failureNote(cause: unknown, hide: Hide): Note {
  if (cause instanceof Interrupted) return { message: '`etlcraft ui` is stopping', help: 'Start it again.' };
  if (!(cause instanceof Failure)) return { message: 'something unexpected went wrong', help: SEE_TERMINAL };
  if (cause instanceof InvalidProject)
    return { message: cause.message, help: 'Mend what the diagnostics list.' };
  if (cause instanceof LocatedErrors) {
    const faults = cause.diagnostics.map((each) => `${formatPlace(each)}: ${each.message}`);
    return shownNote({ message: `${cause.message} (${listed(faults)})`, help: cause.help }, hide);
  }
  // These name the file or the server, which the page never does.
  if (cause instanceof WarehouseLocked)
    return { message: 'another process is using the warehouse', help: `Try again later. ${SEE_TERMINAL}` };
  if (cause instanceof Unavailable)
    return { message: 'the warehouse or the audit store could not be reached', help: SEE_TERMINAL };
  return shownNote(cause, hide);
}

/** What the page is told of what a use case says on its way. */
export function notesOf(event: Message | Progress, hide: Hide): Note[] {
  if (event.type === 'warning' && event.cause instanceof Unavailable) return [failureNote(event.cause, hide)];
  return event.type === 'warning' || event.type === 'note' ? [shownNote(event, hide)] : [];
}

function shownNote({ message, help }: Note, hide: Hide): Note {
  return { message: hide(message), help: help && hide(help) };
}
