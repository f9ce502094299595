// Keeps a script inside an environment. `sql/index.ts` leaves this out, so that a plain compile does not load it.
import { applyEdits, type EditedSql } from '../rewrite.ts';
import type { Naming } from '../types.ts';
import { Editor } from './editor.ts';
import { Resolution } from './resolve.ts';
import { surveyScript } from './statements.ts';
import type { Footprint, Layer, Output, Unsafe } from './types.ts';

export { emptyFootprint } from './resolve.ts';
export type { Footprint, Layer, ObjectKind, SchemaObject } from './types.ts';

export interface Confined extends EditedSql {
  /** Unless this is empty, the text must not be sent. */
  unsafe: Unsafe[];
  footprint: Footprint;
}

/** Moves all that a script creates, changes or drops into the layer, and points its reads at what is there. */
export function confineSql(sql: string, naming: Naming, layer: Layer, output?: Output): Confined {
  const findings = surveyScript(sql, naming, output);
  const resolution = new Resolution(findings, naming, layer);
  const unsafe = [...findings.unsafe, ...resolution.unsafe].sort((one, other) => one.start - other.start);
  const edits = unsafe.length > 0 ? [] : new Editor(findings, resolution, naming, layer).edits();
  const edited = applyEdits(sql, { start: 0, end: sql.length }, edits);
  return { ...edited, unsafe, footprint: resolution.footprint };
}
