import type { MiddlewareHandler } from 'hono';
import type { Log } from '../../runtime/monitoring/log.js';
import type { ApiEnv } from './router.js';

/** Logs the route and not the URL, which may hold an item's key or a search. Pages and probes poll, so reads rank low. */
export function logRequests(log: Log): MiddlewareHandler<ApiEnv> {
  return async (http, next) => {
    const began = performance.now();
    await next();
    const { method, routePath: route } = http.req;
    const { status } = http.res;
    const [, kind] = /\/(run|plan)s\/:id/.exec(route) ?? [];
    log[status >= 500 ? 'error' : status < 400 && method === 'GET' ? 'debug' : 'info'](
      {
        event: 'request',
        method,
        route,
        status,
        ms: Math.round(performance.now() - began),
        actor: http.get('caller')?.name,
        ...(kind && { [`${kind}Id`]: http.req.param('id') }),
      },
      'API request',
    );
  };
}
