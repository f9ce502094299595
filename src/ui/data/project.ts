import type { Diagnostic } from '../../diagnostics/diagnostic.ts';
import type { DependencyType } from '../../manifest/types.ts';

export interface ProjectData {
  /** For the commands that the page offers, such as ` --target prod`. */
  commandOptions: string;
  compiles: boolean;
  diagnostics: ShownDiagnostic[];
  diagnosticsLeftOut: number;
  /** The project as it last compiled. */
  outline: Outline | undefined;
}

export interface ShownDiagnostic extends Diagnostic {
  excerpt: string | undefined;
}

export interface Outline {
  name: string;
  target: string;
  environment?: string | undefined;
  timezone: string;
  groups: string[];
  /** In dependency order. */
  transforms: TransformOutline[];
  dependencies: DependencyData[];
}

export interface TransformOutline {
  id: string;
  name: string;
  group: string;
  writes: string[];
  /** The tables that it reads and that no transform writes. */
  sources: string[];
}

/** A link or a gate. Its ends are given by `unitKey`. */
export interface DependencyData {
  from: string;
  to: string;
  kind: 'link' | 'gate';
  type: DependencyType;
  followed: boolean;
}
