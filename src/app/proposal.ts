import type { Graph } from '../manifest/graph.ts';
import type { Setup } from '../manifest/types.ts';

/**
 * What a use case is about to do. A `propose…` function gives it and changes nothing. The use case itself puts it
 * to the context's `approve` before it acts, so that a caller can hold it to what a person was shown.
 */
export interface Proposal {
  title: string;
  setup: Setup;
  /** In order, each with a few words on it. */
  transforms: { id: string; detail?: string | undefined }[];
  /** Where each run of a backfill begins. */
  dates?: string[] | undefined;
  /** Set if it executes the transforms. */
  graph?: Graph | undefined;
  /** What it depends on besides the title, the setup, the dates and the graph. A run's progress is no part of it. */
  basis: unknown;
}
