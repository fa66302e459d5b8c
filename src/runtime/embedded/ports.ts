import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { HoldpointError } from '../../domain/errors.js';

export const loopback = '127.0.0.1';

export interface Ports {
  grpc: number;
  ui: number;
}

export function addressesOf({ grpc, ui }: Ports): { address: string; uiUrl: string } {
  return { address: `${loopback}:${grpc}`, uiUrl: `http://${loopback}:${ui}` };
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    // A reconnecting worker may get in during the check, and its connection would keep us from closing.
    const server = createServer((socket) => socket.destroy());
    server.once('error', () => resolve(false));
    server.listen(port, loopback, () => server.close(() => resolve(true)));
  });
}

async function choosePort(previous: number | undefined, taken: number | undefined): Promise<number> {
  // A server that was just killed takes a moment to let go of its ports.
  for (let attempt = 0; previous !== undefined && previous !== taken && attempt < 20; attempt++) {
    if (await isFree(previous)) return previous;
    await sleep(50);
  }
  // Below the range that the kernel hands to outgoing connections, so that it stays free while the server is down.
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(20_000, 32_000);
    if (port !== taken && (await isFree(port))) return port;
  }
  throw new HoldpointError('unreachable', `Found no free port on ${loopback} for the embedded Temporal server.`);
}

/** Keeps the previous ports where it can, so that a running worker reconnects and links to the UI last. */
export async function choosePorts(previous: Ports | null): Promise<Ports> {
  const grpc = await choosePort(previous?.grpc, undefined);
  return { grpc, ui: await choosePort(previous?.ui, grpc) };
}
