import { OpenAPIHono } from '@hono/zod-openapi';
import { cors } from 'hono/cors';
import { secureHeaders } from 'hono/secure-headers';
import { HoldpointError } from '../../domain/errors.js';
import { type Metrics, metricsType } from '../../runtime/monitoring/metrics.js';
import { apiPrefix } from '../schemas/runs.js';
import type { Agent, ServiceSetup } from '../service.js';
import { Access } from './access.js';
import { readJson } from './input.js';
import { addPage } from './page.js';
import { isForCaller, problemResponse } from './problem.js';
import { logRequests } from './request-log.js';
import { type ApiEnv, Router } from './router.js';
import { addConnectionRoutes } from './routes/connections.js';
import { addDecisionRoutes } from './routes/decisions.js';
import { addEventRoutes } from './routes/events.js';
import { addItemRoutes } from './routes/items.js';
import { addJobRoutes } from './routes/jobs.js';
import { addJournalRoutes } from './routes/journal.js';
import { addMessageRoutes } from './routes/messages.js';
import { addOverviewRoutes } from './routes/overview.js';
import { addPlanSteeringRoutes } from './routes/plan-steering.js';
import { addPlanRoutes } from './routes/plans.js';
import { addRunRoutes } from './routes/runs.js';
import { addSystemRoutes } from './routes/system.js';
import { addUploadRoutes } from './routes/uploads.js';

const resources = [
  addRunRoutes,
  addMessageRoutes,
  addDecisionRoutes,
  addItemRoutes,
  addJournalRoutes,
  addPlanRoutes,
  addPlanSteeringRoutes,
  addOverviewRoutes,
  addEventRoutes,
  addJobRoutes,
  addUploadRoutes,
  addConnectionRoutes,
  addSystemRoutes,
];

export interface ApiSetup extends ServiceSetup {
  /** Serves `/mcp`, for the caller whose token the API has checked. */
  answerMcp(agent: Agent, request: Request, parsedBody: unknown): Promise<Response>;
}

export function createApp({ config, client, notify, log, answerMcp }: ApiSetup, metrics: Metrics): OpenAPIHono<ApiEnv> {
  const access = new Access(config, notify);
  const app = new OpenAPIHono<ApiEnv>();

  if (log) app.use(logRequests(log));
  app.use(secureHeaders({ strictTransportSecurity: false, xFrameOptions: 'DENY' }), (http, next) => {
    access.checkSource(http.req.header('host'), http.req.header('origin'));
    return next();
  });
  app.get('/healthz', (http) => http.json({ ok: true }));
  app.on('GET', ['/metrics', `${apiPrefix}/metrics`], async (http) => {
    http.set('caller', access.callerOf(http.req.header('authorization')));
    return http.body(await metrics.text(), 200, { 'content-type': metricsType, 'cache-control': 'no-store' });
  });
  addPage(app, access);

  // Only an allowed origin gets this far.
  app.use(`${apiPrefix}/*`, cors({ origin: (origin) => origin, exposeHeaders: ['content-disposition'] }));
  app.use(`${apiPrefix}/*`, (http, next) => {
    const identify = () => access.callerOf(http.req.header('authorization'));
    http.set('caller', identify());
    http.set('checkCaller', identify);
    http.header('cache-control', 'no-store');
    return next();
  });

  const router = new Router(app, client);
  for (const addRoutes of resources) addRoutes(router);
  app.all(`${apiPrefix}/mcp`, async ({ req, var: { caller } }) => {
    const body = req.method === 'POST' ? await readJson(req.raw) : undefined;
    return answerMcp({ client: client.as(caller.name), role: caller.role, notify }, req.raw, body);
  });
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  app.get(`${apiPrefix}/openapi.json`, (http) =>
    http.json(
      app.getOpenAPI31Document({
        openapi: '3.1.0',
        info: { title: 'Holdpoint', version: '1' },
        security: [{ token: [] }],
      }),
    ),
  );

  app.notFound(({ req }) => {
    const message = `There is no route ${req.method} ${req.path}. ${apiPrefix}/openapi.json lists them.`;
    return problemResponse(new HoldpointError('not_found', message));
  });
  app.onError((error, { req }) => {
    if (!isForCaller(error) && !req.raw.signal.aborted) notify(`${req.method} ${req.routePath} failed: ${error.stack}`);
    return problemResponse(error);
  });
  return app;
}
