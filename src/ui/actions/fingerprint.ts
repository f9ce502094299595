import { createHmac, randomBytes } from 'node:crypto';
import type { Proposal } from '../../app/proposal.ts';
import { setupOf } from '../../run/create-runtime.ts';
import type { Action } from '../data/actions.ts';

/** Hides the secrets of a setup. It also voids the previews of an earlier server, whose starts this one cannot know. */
const KEY = randomBytes(32);

/** Differs whenever the action would do something else. */
export function fingerprintOf(action: Action, { title, setup, dates, graph, basis }: Proposal): string {
  const facts = [action, title, setupOf(setup), dates, graph?.manifest, basis];
  return createHmac('sha256', KEY).update(JSON.stringify(facts)).digest('hex');
}
