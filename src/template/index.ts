export { type Env, hasOtherExpression, redact, withEnv } from './env.ts';
export type { Values } from './evaluate.ts';
export { TemplateError } from './parse.ts';
export { type Macros, render } from './render.ts';
export { Rendered } from './rendered.ts';
