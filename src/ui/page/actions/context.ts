import { createContext } from 'preact';
import type { Action, StartedAction } from '../../data/actions.ts';

/** What the dialog is opened for: to start an action, or to follow one that has started. */
export type Purpose = { action: Action } | { follow: StartedAction };

export interface Actions {
  started: StartedAction[];
  open(purpose: Purpose): void;
}

/** Undefined unless `ui` was given `--actions`. */
export const ActionsContext = createContext<Actions | undefined>(undefined);
