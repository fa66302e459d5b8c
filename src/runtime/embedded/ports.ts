import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort, { clearLockedPorts, portNumbers } from 'get-port';

export const loopback = '127.0.0.1';

export interface Ports {
  grpc: number;
  ui: number;
}

export function addressesOf({ grpc, ui }: Ports): { address: string; uiUrl: string } {
  return { address: `${loopback}:${grpc}`, uiUrl: `http://${loopback}:${ui}` };
}

async function choosePort(previous: number | undefined): Promise<number> {
  // A server that was just killed takes a moment to let go of its ports.
  for (let attempt = 0; previous !== undefined && attempt < 20; attempt++) {
    if ((await getPort({ host: loopback, port: previous })) === previous) return previous;
    await sleep(50);
  }
  // Below the range that the kernel hands to outgoing connections, so that it stays free while the server is down.
  return getPort({ host: loopback, port: portNumbers(randomInt(20_000, 31_900), 32_000) });
}

/** Keeps the previous ports where it can, so that a running worker reconnects and links to the UI last. */
export async function choosePorts(previous: Ports | null): Promise<Ports> {
  // The library hands out no port twice, which keeps these two apart, but a restart wants the same ones again.
  clearLockedPorts();
  return { grpc: await choosePort(previous?.grpc), ui: await choosePort(previous?.ui) };
}
