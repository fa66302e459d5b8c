import { once } from 'node:events';
import { isIP, connect as plainConnect } from 'node:net';
import { connect as tlsConnect } from 'node:tls';
import { errorOf, timeoutError, unreachable } from '../refusals.js';
import type { Target } from './exchange.js';

/** Connects and sends nothing, since no request is known to be harmless at an arbitrary API. */
export async function reach({ endpoint, timeoutMs }: Target): Promise<void> {
  const url = new URL(endpoint.origin);
  const isTls = url.protocol === 'https:';
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const address = { host, port: Number(url.port) || (isTls ? 443 : 80) };
  const socket = isTls ? tlsConnect({ ...address, ...(!isIP(host) && { servername: host }) }) : plainConnect(address);
  const timer = setTimeout(() => socket.destroy(timeoutError(timeoutMs)), timeoutMs);
  try {
    await once(socket, isTls ? 'secureConnect' : 'connect');
  } catch (error) {
    throw errorOf(unreachable(endpoint.identity, error));
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
