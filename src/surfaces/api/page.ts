import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { OpenAPIHono } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { z } from 'zod';
import { HoldpointError } from '../../domain/errors.js';
import type { Access } from './access.js';
import { checkInput, readJson } from './input.js';
import type { ApiEnv } from './router.js';

/** The same place from src/ and from dist/. */
const built = new URL('../../../dist/web/', import.meta.url);

const mediaTypes: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

const policy = [
  ...['default-src', 'base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  ...['script-src', 'style-src', 'img-src', 'connect-src'].map((directive) => `${directive} 'self'`),
  "require-trusted-types-for 'script'",
].join('; ');

async function serve(http: Context, file: string, cacheControl: string): Promise<Response> {
  const text = await readFile(new URL(file, built), 'utf8').catch(() => {
    throw new HoldpointError('not_found', `The page has no file ${file}. In a clone, \`npm run build\` makes them.`);
  });
  return http.body(text, 200, {
    'content-type': `${mediaTypes[extname(file)]}; charset=utf-8`,
    'content-security-policy': policy,
    'cache-control': cacheControl,
  });
}

/** The page's files hold no data, so they need no token. */
export function addPage(app: OpenAPIHono<ApiEnv>, access: Access): void {
  app.get('/', (http) => serve(http, 'index.html', 'no-cache'));
  app.get('/assets/:name{[\\w-]+\\.(?:js|css|svg)}', (http) =>
    serve(http, `assets/${http.req.param('name')}`, 'max-age=31536000, immutable'),
  );
  app.post('/sign-in', async (http) => {
    const { code } = checkInput(z.strictObject({ code: z.string() }), await readJson(http.req.raw), 'body');
    return http.json({ token: await access.redeem(code) }, 200, { 'cache-control': 'no-store' });
  });
}
