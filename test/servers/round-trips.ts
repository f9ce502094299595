import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/**
 * A way to a server on loopback that counts round trips, and can make each take `delayMs` longer. A trip begins
 * when a client speaks for the first time since the server did, however many statements it then sends.
 */
export async function countingProxy(serverUrl: string, delayMs = 0) {
  const { hostname, port } = new URL(serverUrl);
  const sockets = new Set<Socket>();
  /** What the client sent in each. */
  const trips: { sent: string }[] = [];

  const proxy = createServer((client) => {
    const server = connect(Number(port), hostname);
    for (const socket of [client, server]) sockets.add(socket.setNoDelay().on('error', () => {}));
    let trip: { sent: string } | undefined;
    const later = (act: () => void) => (delayMs > 0 ? setTimeout(act, delayMs) : act());
    client.on('data', (packet) => {
      if (!trip) {
        trip = { sent: '' };
        trips.push(trip);
      }
      trip.sent += packet.toString('latin1');
      later(() => server.write(packet));
    });
    server.on('data', (packet) => {
      trip = undefined;
      client.write(packet);
    });
    client.on('close', () => later(() => server.end()));
    server.on('close', () => client.end());
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  return {
    url: Object.assign(new URL(serverUrl), { port: (proxy.address() as AddressInfo).port }).href,
    /** The trips since the last call, on all connections. */
    takeTrips: () => trips.splice(0).map(({ sent }) => sent),
    close() {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    },
  };
}
