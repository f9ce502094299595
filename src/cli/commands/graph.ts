import type { Cli } from '../cli.ts';
import { EXIT } from '../io.ts';
import { load } from '../load.ts';
import { asDot, asMermaid, asTree, pictureOf } from '../print/graph.ts';
import { type SelectionOptions, selectNodes } from '../selection.ts';

export default async function graph(cli: Cli, options: SelectionOptions): Promise<number> {
  const loaded = load(cli, options);
  const picture = pictureOf(loaded.graph, await selectNodes(cli, loaded, options));
  if (cli.isJson) {
    cli.printJson({
      transforms: picture.nodes.map(({ id, transform: { group, file, reads, writes } }) => {
        return { id, group, file, reads, writes };
      }),
      links: picture.edges.map(({ from, to, dependency: { kind, type, followed, via } }) => {
        return { from: from.id, to: to.id, kind, type, followed, via };
      }),
      group_gates: picture.gates,
    });
  } else if (cli.format === 'mermaid') {
    cli.print(asMermaid(picture));
  } else {
    cli.print(cli.format === 'dot' ? asDot(picture) : asTree(picture));
  }
  return EXIT.done;
}
