import { afterAll, beforeAll } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import { type RunningServices, startServices } from '../../../src/runtime/services.js';
import { moveOrders, type Project } from '../../support/project.js';

export const tokens = {
  vic: { token: 'token-of-vic', role: 'view' },
  pat: { token: 'token-of-pat', role: 'propose' },
  ada: { token: 'token-of-ada', role: 'approve' },
  ben: { token: 'token-of-ben', role: 'approve' },
};
export type Person = keyof typeof tokens;
export const api = { port: 0, tokens };

export const threeOrders: Job = { ...moveOrders, select: { from: 'shop.orders', where: 'id <= 3' } };

type Headers = Record<string, string>;

/** The API of a project, as its users see it. */
export class Server {
  url = '';

  request(who: Person | null, path: string, { headers, ...init }: RequestInit & { headers?: Headers } = {}) {
    const login = who && { authorization: `Bearer ${tokens[who].token}` };
    return fetch(`${this.url}/api/v1${path}`, { ...init, headers: { ...login, ...headers } });
  }

  get(who: Person | null, path: string, headers?: Headers) {
    return this.json(this.request(who, path, { headers }));
  }

  post(who: Person | null, path: string, body: unknown = {}, headers?: Headers) {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    return this.json(this.request(who, path, { method: 'POST', body: text, headers }));
  }

  private async json(answer: Promise<Response>) {
    const response = await answer;
    return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
  }
}

/** Call it after `useProject`. */
export function useServer(project: Project): Server {
  const server = new Server();
  let services: RunningServices;
  beforeAll(async () => {
    services = await startServices({ config: project.configFile, onNotice: (notice) => project.notices.push(notice) });
    server.url = services.listed[0]?.address ?? '';
  });
  afterAll(() => services.stop());
  return server;
}

export interface StreamEvent {
  event: string;
  id?: string;
  data: { status?: { state: string }; counts?: { done: number } };
}

export async function* eventsOf(response: Response): AsyncGenerator<StreamEvent> {
  let text = '';
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const blocks = (text + chunk).split('\n\n');
    text = blocks.pop() ?? '';
    for (const block of blocks) {
      const fields = Object.fromEntries(block.split('\n').map((line) => line.split(/: (.*)/, 2)));
      yield { ...fields, data: JSON.parse(fields.data) };
    }
  }
}
