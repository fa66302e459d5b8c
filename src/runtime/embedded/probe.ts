import { get } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { addressesOf, loopback, type Ports } from './ports.js';
import { searchAttributes } from './settings.js';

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
