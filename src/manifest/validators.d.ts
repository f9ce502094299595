// The types of what `scripts/validators.mjs` generates: one function for each file in `schemas/`.
import type { ValidateFunction } from 'ajv';

declare const validators: Record<'group' | 'manifest' | 'project' | 'seed' | 'transform', ValidateFunction>;
export default validators;
