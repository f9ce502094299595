export { blocksCommit, describeTest } from './data-tests.ts';
export { ENGINE_NAMES, openWarehouse } from './engines/index.ts';
export type * from './environment/types.ts';
export { Aborted, SqlError, WarehouseLocked } from './errors.ts';
export type { Comparison, Inspector, Preview, PreviewRequest } from './inspect/types.ts';
export { columnNamed } from './materialize/columns.ts';
export type * from './types.ts';
