// Running in an environment. Import this only once there is one.
import type { Graph, Node } from '../../manifest/graph.ts';
import type { RenderContext } from '../../prepare/index.ts';
import { TemplateError } from '../../template/index.ts';
import type { EnvironmentObject, EnvironmentStore } from '../../warehouse/index.ts';
import type { Runtime } from '../runtime.ts';
import { Contents } from './contents.ts';
import { Definitions } from './definitions.ts';
import { Overlay } from './overlay.ts';
import { rehearse } from './rehearse.ts';
import { TargetFacts } from './target-facts.ts';

export { assertTestsSafe, rehearse } from './rehearse.ts';
export { stepsOn } from './steps.ts';

/** A run, with what decides its SQL. */
export interface Intent {
  graph: Graph;
  transforms: Node[];
  context: RenderContext;
  fullRefresh: boolean;
}

/** Looks at the environment once, and writes nothing. Gives a function that makes overlays from that look. */
export async function lookAt(
  { graph, context }: Pick<Intent, 'graph' | 'context'>,
  store: EnvironmentStore | undefined,
): Promise<(context?: RenderContext) => Overlay> {
  const objects = await store?.contents();
  const found =
    store && objects
      ? { objects, lost: await store.lost(objects), dropped: store.dropped() }
      : { objects: [], lost: [], dropped: [] };
  const known = {
    graph,
    context,
    definitions: new Definitions(graph, context),
    target: new TargetFacts(graph.manifest.dialect),
    others: (await store?.others()) ?? [],
  };
  return (rendering = context) =>
    new Overlay({ ...known, context: rendering }, new Contents(graph.manifest.dialect, found));
}

export interface Entered {
  overlay: Overlay;
  /** The tables that the run will take as earlier runs left them. */
  earlier: EnvironmentObject[];
}

/** Refuses what is unsafe, and then claims the environment for a run. Undefined if the signal aborts first. */
export async function enter(
  runtime: Runtime,
  intent: Intent,
  signal: AbortSignal,
): Promise<Entered | undefined> {
  const connection = await runtime.connections.connectWaiting(signal);
  if (!connection) return undefined;
  try {
    // One store for both, so that the claim need not read the record again.
    const store = await connection.environment();
    const newOverlay = await lookAt(intent, store);
    const trial = newOverlay();
    const rehearsed = await rehearse(intent.transforms, trial, connection, intent.fullRefresh);
    const schemas = rehearsed.flatMap(({ prepared }) =>
      prepared instanceof TemplateError ? [] : prepared.footprint.schemas,
    );
    await store.claim([...new Set(schemas)]);
    return { overlay: newOverlay(), earlier: trial.takenFromEarlier };
  } finally {
    await connection.release();
  }
}
