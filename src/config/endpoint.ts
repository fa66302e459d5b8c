import { digestOf } from '../domain/digest.js';
import type { KeyPath } from './document/problem.js';
import type { Section } from './section.js';

export interface Login {
  user: string;
  password: string;
}

/** Where HTTP requests go, and what each of them carries. */
export interface Endpoint {
  origin: string;
  /** Empty, or with a slash at its start and none at its end. */
  basePath: string;
  /** Without the question mark. */
  query: string;
  /** The names are in lower case. */
  headers: Record<string, string>;
  identity: string;
  secrets: string[];
}

/** A path segment this long may be a token, as in the URL of a webhook. */
const tokenLength = 16;

export function parseUrl(text: string, schemes: string[]): { url: URL; login: Login | null } | null {
  try {
    const url = new URL(text);
    // A password with a bare / ? or # spills into the parts that the identity shows.
    const spilled = url.hash !== '' || /^[^/]*\/\/[^/?@]*:\d*[/?].*@/.test(text);
    if (!schemes.includes(url.protocol.slice(0, -1)) || url.hostname === '' || spilled) return null;
    const login = { user: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
    return { url, login: login.user || login.password ? login : null };
  } catch {
    return null;
  }
}

export function endpointOf(text: string, section: Section, keys: KeyPath): Endpoint {
  const parsed = parseUrl(text, ['http', 'https']);
  if (!parsed) {
    throw section.refuse(
      keys,
      'give a URL such as https://api.example.com/v1, with any / ? # in a password percent-encoded',
    );
  }
  const { url, login } = parsed;
  const basePath = url.pathname.replace(/\/+$/, '');
  const segments = basePath.split('/');
  const isToken = (segment: string): boolean => segment.length >= tokenLength;
  const shownPath = segments.map((segment) => (isToken(segment) ? `~${digestOf(segment).slice(0, 8)}` : segment));
  const basic = login && basicToken(login);
  const queryTokens = [...url.searchParams].filter(([name, value]) => namesCredential(name) || isToken(value));
  return {
    origin: url.origin,
    basePath,
    query: url.search.slice(1),
    headers: basic ? { authorization: `Basic ${basic}` } : {},
    identity: `${url.origin}${shownPath.join('/')}`,
    secrets: [
      ...(login && basic ? [login.password || login.user, basic] : []),
      ...segments.filter(isToken),
      ...queryTokens.map(([, value]) => value),
    ],
  };
}

export function basicToken({ user, password }: Login): string {
  return Buffer.from(`${user}:${password}`).toString('base64');
}

export function namesCredential(name: string): boolean {
  return /auth|key|token|secret|pass|cookie|sig|credential/i.test(name);
}

export function headerValue(text: string, section: Section, keys: KeyPath): string {
  const value = text.trim();
  if (/^[\t -~]*$/.test(value)) return value;
  throw section.refuse(keys, 'goes into an HTTP header, so it must be one line of ASCII');
}
