import { isDeepStrictEqual } from 'node:util';
import type { Store } from '../audit/store.ts';
import type { Setup } from '../manifest/types.ts';
import { Connections } from './connections.ts';
import { Slots } from './execute/slots.ts';
import type { RuntimeOptions } from './options.ts';
import { Heartbeat } from './recover/heartbeat.ts';
import { recover } from './recover/recover.ts';
import type { Runtime } from './runtime.ts';

/** The warehouse is opened when it is first needed. */
export function createRuntime(setup: Setup, options: RuntimeOptions, store: Store): Runtime {
  const leaseMs = setup.target.lease_seconds * 1000;
  const connections = new Connections(setupOf(setup), options, store);
  const heartbeat = new Heartbeat({ store, clock: options.clock, leaseMs, recover: () => recover(runtime) });
  const runtime: Runtime = {
    setup: setupOf(setup),
    options,
    store,
    connections,
    slots: new Slots(options.connections),
    heartbeat,
    emit: options.emit,
    leaseMs,
    async close() {
      await heartbeat.settled();
      await connections.close();
      await store.close();
    },
  };
  return runtime;
}

/** Whether a project's runs can happen in this runtime. */
export function serves(runtime: Runtime, project: Setup): boolean {
  return isSameSetup(project, runtime.setup);
}

export function isSameSetup(a: Setup, b: Setup): boolean {
  return isDeepStrictEqual(setupOf(a), setupOf(b));
}

/** A whole manifest is a setup too, and is not kept in memory for this. */
export function setupOf({ project, dialect, timezone, target, environment }: Setup): Setup {
  return { project, dialect, timezone, target, environment };
}
