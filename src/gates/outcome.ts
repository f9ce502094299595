import type { DependencyType } from '../manifest/types.ts';

export type Ended = 'success' | 'failed' | 'skipped' | 'cancelled';
export type Status = 'queued' | 'running' | 'held' | Ended;

/** How a transform or a group ended in one run. */
export interface Result {
  run: number;
  revision: number;
  status: Status;
  rows: number | null;
  /** It failed, or was skipped because of a failure upstream. */
  failing: boolean;
}

export function isLive(status: Status): boolean {
  return status === 'queued' || status === 'running';
}

export function satisfies(type: DependencyType, { status, rows }: Pick<Result, 'status' | 'rows'>): boolean {
  if (type === 'always') return true;
  if (type === 'failure') return status === 'failed';
  return status === 'success' && (type === 'success' || (rows ?? 0) > 0);
}

/** The status of a run or group run whose transforms have all ended. */
export function overallStatus(transforms: Pick<Result, 'status' | 'failing'>[]): Ended {
  const planned = transforms.filter(({ status }) => status !== 'held');
  if (planned.some(({ status }) => status === 'cancelled')) return 'cancelled';
  if (planned.some(({ failing }) => failing)) return 'failed';
  return planned.length > 0 && planned.every(({ status }) => status === 'skipped') ? 'skipped' : 'success';
}
