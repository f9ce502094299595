import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { load } from '../load.ts';
import { type SelectionOptions, selectNodes } from '../selection.ts';

export default async function ls(cli: Cli, options: SelectionOptions): Promise<number> {
  const nodes = await selectNodes(cli, load(cli, options), options);
  if (cli.isJson) {
    const transforms = nodes.map(({ id, transform: { group, file, reads, writes, tags = [] } }) => {
      return { id, group, file, reads, writes, tags };
    });
    cli.printJson({ transforms });
  } else {
    cli.print(nodes.map((node) => node.id));
  }
  return EXIT.done;
}
