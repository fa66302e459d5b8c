import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { inUrl } from '../../config/api.js';
import type { MetricsSettings } from '../../config/monitoring.js';
import { HoldpointError, messageOf } from '../../domain/errors.js';
import type { RunningService } from '../../surfaces/service.js';
import { type Metrics, metricsType } from './metrics.js';

/** Serves `/metrics` for a process that has no API. */
export async function serveMetrics(metrics: Metrics, { host, port, token }: MetricsSettings): Promise<RunningService> {
  const server = createServer(({ url, headers }, response) => {
    if (url?.split('?')[0] !== '/metrics') response.writeHead(404).end('Only /metrics is served here.\n');
    else if (token !== undefined && !isSame(headers.authorization ?? '', `Bearer ${token}`)) {
      response.writeHead(401, { 'www-authenticate': 'Bearer' }).end('Send `metrics.token` as a bearer token.\n');
    } else {
      metrics.text().then(
        (text) => response.writeHead(200, { 'content-type': metricsType }).end(text),
        (error: unknown) => response.writeHead(500).end(`${messageOf(error)}\n`),
      );
    }
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const advice = 'Give each worker on a machine its own --metrics-port.';
    throw new HoldpointError('unreachable', `The metrics cannot be served: ${messageOf(error)}. ${advice}`);
  });
  return {
    address: `http://${inUrl(host)}:${(server.address() as AddressInfo).port}/metrics`,
    async stop() {
      server.close().closeAllConnections();
      await metrics.close();
    },
  };
}

function isSame(given: string, wanted: string): boolean {
  const hashed = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hashed(given), hashed(wanted));
}
