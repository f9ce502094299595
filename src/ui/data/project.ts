import type { Diagnostic } from '../../diagnostics/diagnostic.ts';
import type { DependencyType } from '../../manifest/types.ts';

export interface Findings {
  diagnostics: ShownDiagnostic[];
  diagnosticsLeftOut: number;
}

export interface ProjectData extends Findings {
  commandOptions: CommandOptions;
  compiles: boolean;
  /** The project as it last compiled. */
  outline: Outline | undefined;
}

/** What the commands that the page offers need to act on what it shows, such as ` --target prod`. */
export interface CommandOptions {
  usual: string;
  /** By name, for the commands that need others. */
  special: Record<string, string>;
}

export interface ShownDiagnostic extends Diagnostic {
  /** The line and a caret under it, as the commands print them. */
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
