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

interface Details<Query, Body, Answer> {
  /** Default: `view` for a GET, and `approve` for a POST. */
  role?: Role;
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

interface Route extends Details<unknown, unknown, unknown> {
  name: string;
  method: 'get' | 'post';
  path: string;
  summary: string;
  role: Role;
}

export interface Call<Query = unknown, Body = unknown> {
  /** Acts as the caller. */
  client: Client;
  caller: Caller;
  /** The run or plan in the path. */
  id: string;
  param(name: string): string;
  query: Query;
  body: Body;
  http: Context<ApiEnv>;
}

/** `name` is the operation's id in the OpenAPI document. `path` is below the prefix, with `{name}` for a parameter. */
type Declare = <Query, Body, Answer>(
  name: string,
  path: string,
  summary: string,
  details: Details<Query, Body, Answer>,
) => { handle(handler: (call: Call<Query, Body>) => Promise<Answer | Response>): void };

/** Each route is declared once, for its role check, its validation and the OpenAPI document. */
export type Router = Record<Route['method'], Declare>;

export function routerFor(app: OpenAPIHono<ApiEnv>, client: Client): Router {
  const add = <Query, Body>(route: Route, handler: (call: Call<Query, Body>) => Promise<unknown>): void => {
    app.openAPIRegistry.registerPath(describe(route));
    app.on(route.method, `${apiPrefix}${route.path.replace(/\{(\w+)\}/g, ':$1')}`, async (http) => {
      const { caller } = http.var;
      demandRole(caller, route.role);
      if (/%00/.test(new URL(http.req.url).pathname)) throw badInput('The path holds a null character.');
      const answer = await handler({
        client: client.as(caller.name),
        caller,
        id: http.req.param('id') ?? '',
        param: (name) => http.req.param(name) ?? '',
        query: checkInput(route.query ?? z.strictObject({}), http.req.query(), 'query') as Query,
        body: (route.body && checkInput(route.body, await readJson(http.req.raw), 'body')) as Body,
        http,
      });
      return answer instanceof Response ? answer : http.json(answer as object);
    });
  };
  const declare =
    (method: Route['method'], role: Role): Declare =>
    (name, path, summary, details) => ({
      handle: (handler) => add({ method, role, name, path, summary, ...details }, handler),
    });
  return { get: declare('get', 'view'), post: declare('post', 'approve') };
}

function describe(route: Route): RouteConfig {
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
