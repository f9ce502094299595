import { hashOfSql } from '../audit/queries/runs/attempts.ts';
import type { Reason } from '../gates/reason.ts';
import type { Transform } from '../manifest/types.ts';

/** Whether an error points into a transform's SQL, which has changed since, so that its line may now be another. */
export function isEditedSince(reason: Reason | undefined, transform: Transform | undefined): boolean {
  if (reason?.kind !== 'error' || reason.place.file !== transform?.file) return false;
  return reason.fileHash !== undefined && reason.fileHash !== hashOfSql(transform.sql);
}
