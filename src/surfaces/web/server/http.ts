import { currentToken, setToken } from './session.js';

/** The API's `code`, or `disconnected` if no answer came from it. */
export class Problem extends Error {
  /** It answers something that the person did, and not a read that the page made by itself. */
  isAnswer = false;

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function isDisconnected(error: unknown): boolean {
  return error instanceof Problem && error.code === 'disconnected';
}

/** A template tag that encodes each value, so that an id stays one part of the path. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value)));
}

export function withQuery(base: string, query: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== '');
  return `${base}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export async function request(to: string, init: RequestInit = {}): Promise<Response> {
  const token = currentToken();
  const headers = { ...init.headers, authorization: `Bearer ${token}` };
  const silence = new Problem('disconnected', 'The server did not answer.');
  const response = await fetch(`api/v1${to}`, { ...init, headers }).catch(() => Promise.reject(silence));
  if (response.ok) return response;
  // Anything but a problem comes from a proxy.
  const { code, detail } = await response.json().catch(() => Promise.reject(silence));
  if (response.status === 401 && token === currentToken()) setToken(null, detail);
  throw new Problem(code, detail);
}

export async function get<Answer>(to: string, signal?: AbortSignal): Promise<Answer> {
  return (await request(to, { signal })).json();
}

/** The keys of requests that may or may not have arrived. Sent again, such a request still acts once. */
const unanswered = new Map<string, string>();

/** A body that is text is JSON already. */
export async function post<Answer>(to: string, json: object | string): Promise<Answer> {
  const body = typeof json === 'string' ? json : JSON.stringify(json);
  const identity = `${to} ${body}`;
  // `randomUUID` is missing on plain HTTP.
  const key = unanswered.get(identity) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  unanswered.set(identity, key);
  try {
    const answer = await (await request(to, { method: 'POST', body, headers: { 'idempotency-key': key } })).json();
    unanswered.delete(identity);
    return answer;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (!['disconnected', 'unreachable'].includes(error.code)) unanswered.delete(identity);
    error.isAnswer = true;
    throw error;
  }
}

/** A plain link could not send the token. */
export async function download(to: string): Promise<void> {
  const response = await request(to);
  const link = document.createElement('a');
  link.download = /filename="(.*)"/.exec(response.headers.get('content-disposition') ?? '')?.[1] ?? 'export';
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
