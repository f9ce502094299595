import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

const POLL_MS = 250;

/** Ports on loopback that were free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

export function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

/** Repeats a probe until it stops throwing. Gives up if a server ends, or at the deadline. */
export async function untilReady(probe: () => Promise<unknown>, servers: ChildProcess[], deadline: number) {
  for (;;) {
    try {
      return await probe();
    } catch (cause) {
      if (servers.some(hasEnded) || Date.now() > deadline) throw cause;
      await setTimeout(POLL_MS);
    }
  }
}
