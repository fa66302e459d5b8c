import type { OpenAPIHono, RouteConfig } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { z } from 'zod';
import type { Client } from '../../client.js';
import type { Role } from '../../domain/access.js';
import { badInput } from '../../domain/errors.js';
import { apiPrefix, problemSchema } from '../schemas/runs.js';
import { type Caller, demandRole } from './access.js';
import { checkInput, readJson } from './input.js';

export interface ApiEnv {
  Variables: {
    caller: Caller;
    /** Throws once the caller's token is revoked. For answers that go on and on. */
    checkCaller(): void;
  };
}

export interface Route<Query, Body, Answer> {
  /** The operation's id in the OpenAPI document. */
  name: string;
  method: 'get' | 'post';
  /** Below the API's prefix, with `{name}` for a parameter. */
  path: string;
  summary: string;
  role: Role;
  query?: z.ZodType<Query> & z.ZodObject;
  headers?: z.ZodObject;
  /** JSON. A route without one may read the request's body itself, and must then limit it. */
  body?: z.ZodType<Body>;
  answer?: z.ZodType<Answer>;
  /** What each status of success means. Default: 200 alone. */
  statuses?: Record<number, string>;
  /** Media types that it answers with, apart from JSON. */
  media?: string[];
}

export interface Call<Query = unknown, Body = unknown> {
  /** Acts as the caller. */
  client: Client;
  caller: Caller;
  param(name: string): string;
  query: Query;
  body: Body;
  http: Context<ApiEnv>;
}

/** Each route is declared once, for its role check, its validation and the OpenAPI document. */
export class Router {
  private readonly app: OpenAPIHono<ApiEnv>;
  private readonly client: Client;

  constructor(app: OpenAPIHono<ApiEnv>, client: Client) {
    this.app = app;
    this.client = client;
  }

  add<Query, Body, Answer>(
    route: Route<Query, Body, Answer>,
    handle: (call: Call<Query, Body>) => Promise<NoInfer<Answer> | Response>,
  ): void {
    this.app.openAPIRegistry.registerPath(describe(route));
    this.app.on(route.method, `${apiPrefix}${route.path.replace(/\{(\w+)\}/g, ':$1')}`, async (http) => {
      const { caller } = http.var;
      demandRole(caller, route.role);
      if (/%00/.test(new URL(http.req.url).pathname)) throw badInput('The path holds a null character.');
      const answer = await handle({
        client: this.client.as(caller.name),
        caller,
        param: (name) => http.req.param(name) ?? '',
        query: checkInput(route.query ?? z.strictObject({}), http.req.query(), 'query') as Query,
        body: (route.body && checkInput(route.body, await readJson(http.req.raw), 'body')) as Body,
        http,
      });
      return answer instanceof Response ? answer : http.json(answer as object);
    });
  }
}

function describe(route: Route<unknown, unknown, unknown>): RouteConfig {
  const { name, method, path, summary, role, query, headers, body, answer, media = [] } = route;
  const params = [...path.matchAll(/\{(\w+)\}/g)].map(([, param]) => [param, z.string()]);
  const content = {
    ...(answer && { 'application/json': { schema: answer } }),
    ...Object.fromEntries(media.map((type) => [type, { schema: z.string() }])),
  };
  const successes = Object.entries(route.statuses ?? { 200: 'Done.' }).map(([status, description]) => [
    status,
    { description, ...(status !== '204' && { content }) },
  ]);
  return {
    operationId: name,
    method,
    path: `${apiPrefix}${path}`,
    summary,
    description: `Needs the role \`${role}\`.`,
    request: {
      params: z.object(Object.fromEntries(params)),
      query,
      headers,
      body: body && { required: true, content: { 'application/json': { schema: body } } },
    },
    responses: {
      ...Object.fromEntries(successes),
      default: { description: 'A problem.', content: { 'application/problem+json': { schema: problemSchema } } },
    },
  };
}
