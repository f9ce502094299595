import type { Node } from '../manifest/graph.ts';
import { type Selection, select } from '../manifest/select.ts';
import type { Cli } from './cli.ts';
import type { Loaded, LoadOptions } from './load.ts';

export interface SelectionOptions extends Selection, LoadOptions {
  state?: string | undefined;
}

export async function selectNodes(_cli: Cli, loaded: Loaded, options: SelectionOptions): Promise<Node[]> {
  return select(loaded.graph, options);
}
