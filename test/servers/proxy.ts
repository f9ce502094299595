import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** What becomes of the packet that completes a match in what a client has sent since its last commit. */
type Fault = 'lose-request' | 'lose-answer' | 'stall' | 'hold-up';

/** A way to one of the tests' own servers that a test can break. */
export async function proxyTo(serverUrl: string) {
  const { hostname, port } = new URL(serverUrl);
  const sockets = new Set<Socket>();
  let trap: { pattern: RegExp; fault: Fault; sprung(): void } | undefined;
  let isDown = false;
  let heldUp: { server: Socket; packet: Buffer } | undefined;

  const proxy = createServer((client) => {
    if (isDown) return void client.destroy();
    const server = connect(Number(port), hostname);
    for (const socket of [client, server]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => heldUp?.server !== server && hangUp(client, server));
    }
    server.pipe(client);
    let sinceCommit = '';
    client.on('data', (packet) => {
      const sent = sinceCommit + packet.toString('latin1');
      sinceCommit = sent.includes('commit') ? '' : sent;
      if (!trap?.pattern.test(sent)) return void server.write(packet);
      const { fault, sprung } = trap;
      trap = undefined;
      server.unpipe(client);
      if (fault === 'lose-request') hangUp(client, server);
      if (fault === 'lose-answer') server.once('data', () => hangUp(client, server)).resume();
      if (fault === 'lose-answer') server.write(packet);
      if (fault === 'hold-up') heldUp = { server, packet };
      if (fault === 'hold-up') hangUp(client);
      sprung();
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    hangUp(...sockets);
    proxy.close();
  });

  return {
    url: Object.assign(new URL(serverUrl), { port: (proxy.address() as AddressInfo).port }).href,
    /** Resolves when it has happened. */
    at: (pattern: RegExp, fault: Fault) =>
      new Promise<void>((sprung) => {
        trap = { pattern, fault, sprung };
      }),
    /** Lets the packet that was held up reach the server, long after its client has gone. */
    async deliver() {
      if (!heldUp) throw new Error('No packet was held up.');
      await once(heldUp.server.end(heldUp.packet).resume(), 'close');
    },
    /** Drops every connection, and those that follow. */
    down() {
      isDown = true;
      hangUp(...sockets);
    },
    up() {
      isDown = false;
    },
  };
}

function hangUp(...sockets: Socket[]): void {
  for (const socket of sockets) socket.destroy();
}
