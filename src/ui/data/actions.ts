// An action takes two requests: a preview, which changes nothing, and a start, which quotes the preview.
// Both are a POST of JSON with the token in `TOKEN_HEADER`, and answer with JSON: 200, or else `Refused`.
// Who asked is stored as `started_by` in a run's settings, and as the `actor` of a retry, cancel, pause or resume.

export const PREVIEW_PATH = 'actions/preview';
export const START_PATH = 'actions/start';
export const TOKEN_HEADER = 'x-etlcraft-token';

export const LONGEST_NAME = 60;
export const LONGEST_REASON = 500;

/** The resource `actions`, which needs no token. The `docs` file lacks it. */
export interface ActionsData {
  /** Whether `ui` was given `--actions`. */
  enabled: boolean;
  /** Set if a start must give the target's name. */
  protectedTarget?: string | undefined;
  /** The latest runs, retries and backfills that this server started, newest first. */
  started: StartedAction[];
}

export interface StartedAction {
  /** The `requestId` of its start. */
  id: string;
  title: string;
  who: string;
  at: number;
  /** Oldest first. A backfill gains one for each date that it reaches. */
  runs: number[];
  /** How many runs it makes if all goes well. */
  planned: number;
  isLive: boolean;
  /** What its command would have said on the way, such as where a backfill stopped. */
  notes: Note[];
  /** What ended it apart from a run's own result, such as an audit store that went away. */
  failure?: Note | undefined;
}

export interface Note {
  message: string;
  help?: string | undefined;
}

/** A transform's exact id, or a group's exact name. Never a selector. */
export interface Subject {
  kind: 'transform' | 'group';
  name: string;
}

export interface Selected {
  subject: Subject;
  /** Further subjects, as when a run stood for the ticks of several schedules. */
  others?: Subject[] | undefined;
  /** Without it, the subjects alone. */
  with?: 'upstream' | 'downstream' | undefined;
  /** Ids of transforms to leave out. */
  exclude?: string[] | undefined;
}

interface RunOptions {
  fullRefresh?: boolean | undefined;
  /** Replaces the target's gate policy. An environment refuses all but `off`. */
  gates?: 'enforce' | 'warn' | 'off' | undefined;
}

/** `date` is YYYY-MM-DD; today, without it. */
export type RunAction = { kind: 'run'; date?: string | undefined } & Selected & RunOptions;

/** Without `select`, it repeats what did not succeed. Both lists hold ids. */
export type RetryAction = {
  kind: 'retry';
  run: number;
  select?: string[] | undefined;
  exclude?: string[] | undefined;
} & RunOptions;

/** `from` and `to` are dates, or with a `step` such as `1h` times. */
export type BackfillAction = {
  kind: 'backfill';
  from: string;
  to: string;
  step?: string | undefined;
  allowAppend?: boolean | undefined;
} & Selected;

export type CancelAction = { kind: 'cancel'; run: number };
export type PauseAction = { kind: 'pause' | 'resume'; subject: Subject };

/** Leave out an option that is not set: an empty text is refused, as on the command line. */
export type Action = RunAction | RetryAction | BackfillAction | CancelAction | PauseAction;

/** A command to copy, and the action that does the same, if there is one. */
export interface OfferedCommand {
  words: string;
  action: Action | undefined;
}

export interface PreviewRequest {
  action: Action;
}

export interface Preview {
  /** Such as "Run 3 transforms for 2026-01-05". */
  title: string;
  /**
   * In order. For a run, a retry or each date of a backfill: what will execute. For a cancel: what is executing.
   * For a pause: what ticks will leave out. For a resume: what they will run again.
   */
  transforms: PreviewedTransform[];
  /** For a backfill: where each of its runs begins. */
  dates?: string[] | undefined;
  notes: Note[];
  /** As in `Refusal`. */
  choices: string[];
  /** Set if the start must give this name as `target`. */
  protectedTarget?: string | undefined;
  /** Stands for all that was shown, and for the project's files. */
  fingerprint: string;
}

export interface PreviewedTransform {
  id: string;
  /** A few words, such as "failed" or "writes mart.orders". */
  detail?: string | undefined;
}

export interface StartRequest {
  /** As it was previewed. */
  action: Action;
  fingerprint: string;
  /** 8 to 64 letters, digits and dashes, made up for each preview. Sent again, it starts nothing and gets the same answer. */
  requestId: string;
  /** The person's name: one line of up to `LONGEST_NAME` characters. */
  who: string;
  /** Recorded for a cancel, a pause and a resume. */
  reason?: string | undefined;
  /** What the person typed for a protected target's name. */
  target?: string | undefined;
}

/** Sent once the run is recorded, or the intervention is. */
export interface Started {
  /** The run to follow. A pause and a resume have none. */
  run?: number | undefined;
  /** Such as "Started run 12." */
  message: string;
  notes: Note[];
}

export interface Refused {
  refusal: Refusal;
}

export interface Refusal extends Note {
  /**
   * `off`: no `--actions`. `token`: none, or a wrong one. `request`: malformed, or from another site.
   * `changed`: it would no longer do what was shown, so preview it again. `target`: the name is missing or wrong.
   * `command`: the command would refuse too. A refused start may be sent again with the same `requestId`.
   */
  kind: 'off' | 'token' | 'request' | 'changed' | 'target' | 'command';
  /** The ids that the action's `select` and `exclude` may hold, in order, if they are known. */
  choices?: string[] | undefined;
}
