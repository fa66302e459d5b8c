import { randomInt } from 'node:crypto';
import { get } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort, { clearLockedPorts, portNumbers } from 'get-port';
import { searchAttributes } from './settings.js';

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

function accepts(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, loopback, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', () => resolve(false));
  });
}

function read(url: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { agent: false, signal: AbortSignal.timeout(3_000) };
    get(url, options, (response) => resolve(text(response))).on('error', reject);
  });
}

/** One request through the UI's proxy proves the UI, the gRPC service, the namespace and its search attributes. */
export async function serves(ports: Ports): Promise<boolean> {
  // Asked too early, the proxy would back off from the gRPC port for a second or more.
  if (!(await accepts(ports.grpc))) return false;
  const answer = await read(`${addressesOf(ports).uiUrl}/api/v1/namespaces/default/search-attributes`).catch(() => '');
  return Object.keys(searchAttributes).every((name) => answer.includes(`"${name}"`));
}
