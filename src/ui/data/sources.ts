import type { Freshness } from '../../gates/source.ts';
import type { Unit } from '../../manifest/graph.ts';

/** A declared source. Times and ages are in words, as `etlcraft freshness` has them. */
export interface SourceData {
  table: string;
  description: string | undefined;
  loadedAt: string | undefined;
  warnAfter: string | undefined;
  errorAfter: string | undefined;
  /** What a scheduler last found. */
  check: SourceCheckData | undefined;
  /** Transforms, by id. */
  readers: string[];
  writers: string[];
  gates: { owner: Unit; wait: string }[];
}

export interface SourceCheckData {
  status: Freshness;
  checkedAt: number;
  checkedAgo: string;
  /** The newest `loaded_at`, and its age at the check. */
  newest: { time: string; age: string } | undefined;
  /** What is wrong or odd, beyond its age. */
  remark: string | undefined;
  help: string | undefined;
  /** What it has become since, unless it was loaded. Set only if that is worse. */
  becomes: Freshness | undefined;
}
