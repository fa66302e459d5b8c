import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { badInput, errorCodes, HoldpointError, messageOf } from '../../domain/errors.js';
import { apiPrefix, problemSchema } from '../schemas/runs.js';

export interface Ask {
  query?: Record<string, string | number | undefined>;
  /** Makes it a POST, as `content` does. */
  json?: object;
  content?: AsyncIterable<Uint8Array | string> | Uint8Array;
  /** Makes a POST safe to send again. */
  key?: string;
  signal?: AbortSignal;
}

export interface Answer<T> {
  value: T;
  /** The server has stopped waiting for a run that is still at work. */
  pending: boolean;
}

const retryWaitsMs = [200, 1000];

/** Requests to one Holdpoint server. Its problems become the errors that a local client throws. */
export class Transport {
  readonly server: string;
  private readonly token: string;

  constructor(server: string, token: string | undefined) {
    const url = URL.canParse(server) ? new URL(server) : null;
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}${url.pathname}`) {
      throw badInput("Give the server's address, such as http://127.0.0.1:7420, with no login or query.");
    }
    this.server = url.href.replace(/\/+$/, '').replace(new RegExp(`${apiPrefix}$`), '');
    this.token = token?.trim() ?? '';
    if (this.token === '') throw badInput('A server needs a token. Set HOLDPOINT_TOKEN, or give --token.');
    if (!/^[!-~]+$/.test(this.token)) throw badInput('A token is ASCII with no spaces.');
  }

  /** `path` is a list of segments, which may hold any text. */
  async ask<T>(schema: z.ZodType<T>, path: string[], ask: Ask = {}): Promise<Answer<T>> {
    const { status, text } = await this.exchange(this.urlOf(path, ask), ask);
    const json = parseJson(text);
    // The answer itself, with any fields that a newer server adds.
    if (status < 300 && schema.safeParse(json).success) return { value: json as T, pending: status === 202 };
    const problem = problemSchema.safeParse(json).data;
    if (!problem) {
      throw new HoldpointError('unreachable', `${this.server} answered ${status}, and not as a Holdpoint server does.`);
    }
    const code = errorCodes.find((known) => known === problem.code) ?? (status < 500 ? 'refused' : 'unreachable');
    throw new HoldpointError(code, problem.detail);
  }

  private urlOf(path: string[], { query = {} }: Ask): URL {
    const stray = path.find((segment) => /^\.{0,2}$/.test(segment));
    if (stray !== undefined) throw new HoldpointError('not_found', `Nothing is called ${JSON.stringify(stray)}.`);
    const url = new URL(`${this.server}${apiPrefix}/${path.map(encodeURIComponent).join('/')}`);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    return url;
  }

  private async exchange(url: URL, { json, content, key, signal }: Ask): Promise<{ status: number; text: string }> {
    const body = json ? JSON.stringify(json) : content;
    const headers = {
      authorization: `Bearer ${this.token}`,
      ...(json && { 'content-type': 'application/json' }),
      ...(key !== undefined && { 'idempotency-key': key }),
    };
    const waits = body === undefined || key !== undefined ? [...retryWaitsMs] : [];
    for (;;) {
      try {
        const request = { method: body ? 'POST' : 'GET', headers, body, signal, redirect: 'manual', duplex: 'half' };
        const response = await fetch(url, request as RequestInit);
        return { status: response.status, text: await response.text() };
      } catch (error) {
        signal?.throwIfAborted();
        const wait = waits.shift();
        if (wait === undefined) throw this.unreachable(error, body !== undefined);
        await sleep(wait, undefined, { signal });
      }
    }
  }

  private unreachable(error: unknown, changes: boolean): HoldpointError {
    const cause = (error as { cause?: NodeJS.ErrnoException }).cause;
    const doubt = changes && cause?.code !== 'ECONNREFUSED' ? ' The request may still have arrived.' : '';
    const why = cause?.message || cause?.code || messageOf(error);
    return new HoldpointError('unreachable', `${this.server} did not answer: ${why}.${doubt}`, { cause: error });
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
