import type { Place } from '../../diagnostics/diagnostic.ts';
import type { Status } from '../../gates/outcome.ts';
import type { Unit } from '../../manifest/graph.ts';
import type { OfferedCommand } from './actions.ts';

/** A transform's or a group's share of a run. */
export interface Share {
  run: number;
  status: Status;
  at: number;
  duration: number | undefined;
  rows: number | null;
  /** In words, on the project's clocks. */
  interval?: string | undefined;
}

export interface WhyData {
  /** From the last run back to the first cause. */
  steps: (Cause & { unit: Unit; run: number; status: Status; at: number })[];
  /** In a long chain, how many steps before the last are left out. */
  stepsLeftOut: number;
  notes: string[];
  remedies: { advice: string; commands: OfferedCommand[] }[];
}

export interface Cause {
  because: string | undefined;
  /** What a person should know, although it did not stop the transform. */
  warnings?: string[] | undefined;
  /** The end of what a command printed. */
  output?: string[] | undefined;
  help: string | undefined;
  place: Place | undefined;
}

export interface GroupData {
  schedule: string | undefined;
  nextRun: number | undefined;
  why: WhyData;
  /** Newest first. */
  history: Share[];
}

export interface TransformData extends GroupData {
  description: string | undefined;
  file: string;
  sql: string;
  command: string | undefined;
  tags: string[];
  /** The line at which the last run failed, unless the file has changed since. */
  faultyLine: number | undefined;
  isEditedSinceFault: boolean;
  reads: { table: string; origin: 'transform' | 'seed' | 'source' | 'ignore_reads' }[];
  writes: string[];
  materialize: string | undefined;
  renamedFrom: string | undefined;
  indexes: { columns: string; unique: boolean }[];
  grants: { role: string; privilege: string }[];
  readyBy: string | undefined;
  tests: TestData[];
}

export interface TestData {
  name: string;
  severity: 'error' | 'warn';
  /** The table that it tests, if that is not the transform's only one. */
  table: string | undefined;
  /** The id of the transform whose YAML states it, if that is another. */
  of: string | undefined;
  sql: string | undefined;
  values: (string | number | boolean)[] | undefined;
}
