import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type ApiSettings, inUrl } from '../../config/api.js';
import { badInput, HoldpointError, messageOf } from '../../domain/errors.js';
import { Metrics } from '../../runtime/monitoring/metrics.js';
import type { RunningService } from '../service.js';
import { tokenFileOf } from './access.js';
import type { ApiSetup } from './app.js';
import { createApp } from './app.js';
import { problemResponse } from './problem.js';

const usualPort = 7420;
const graceMs = 1000;

export async function startApi(setup: ApiSetup): Promise<RunningService | null> {
  const config = setup.config();
  const settings = config.api();
  if (!settings) return null;
  const metrics = new Metrics(config.ledger());
  const listener = getRequestListener(createApp(setup, metrics).fetch, {
    overrideGlobalObjects: false,
    errorHandler: () => problemResponse(badInput("The request's Host or URL cannot be read.")),
  });
  const server = createServer(listener);
  await listen(server, settings);
  const { port } = server.address() as AddressInfo;
  const host = ['0.0.0.0', '::'].includes(settings.host) ? '127.0.0.1' : inUrl(settings.host);
  return {
    address: `http://${host}:${port}`,
    hint: settings.tokens.length === 0 ? `its token is in ${tokenFileOf(config)}` : undefined,
    async stop() {
      // Streams and waits do not end by themselves.
      const cutOff = setTimeout(() => server.closeAllConnections(), graceMs);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(cutOff);
      await metrics.close();
    },
  };
}

async function listen(server: Server, { host, port }: ApiSettings): Promise<void> {
  const on = (candidate: number): Promise<unknown> => once(server.listen(candidate, host), 'listening');
  try {
    await (port === null ? on(usualPort).catch(() => on(0)) : on(port));
  } catch (error) {
    const advice = 'Change `api.host` or `api.port`.';
    throw new HoldpointError('unreachable', `The API cannot listen: ${messageOf(error)}. ${advice}`);
  }
}
