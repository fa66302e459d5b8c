import { z } from 'zod';
import { type Role, roleSchema } from '../domain/access.js';
import { isPort, portAdvice } from './monitoring.js';
import type { Section } from './section.js';
import { expandableSchema } from './variables.js';

const tokenName = z.string().regex(/^\S(.{0,98}\S)?$/, "a token's name takes 1 to 100 characters");

export const apiSchema = z.strictObject({
  enabled: z.boolean().default(true),
  host: expandableSchema.default('127.0.0.1'),
  port: z.union([z.int(), expandableSchema]).optional(),
  token: expandableSchema.optional(),
  tokens: z.record(tokenName, z.strictObject({ token: expandableSchema, role: roleSchema })).default({}),
  hosts: z.array(expandableSchema).default([]),
  origins: z.array(expandableSchema).default([]),
  publicUrl: expandableSchema.optional(),
});

export interface NamedToken {
  /** Recorded as the actor of what its holder does. */
  name: string;
  role: Role;
  token: string;
}

export interface ApiSettings {
  host: string;
  /** Null: the usual one if it is free, else any. */
  port: number | null;
  tokens: NamedToken[];
  /** The names that a request's `Host` may have, without ports. */
  hosts: string[];
  origins: string[];
  /** Where people reach the web page, for links to it. */
  publicUrl: string | null;
}

/** The actor of the token that has no name of its own. */
export const soleTokenName = 'api';
const shortestExposedToken = 16;
const loopbackHosts = ['127.0.0.1', 'localhost', '[::1]'];

export function inUrl(host: string): string {
  return host.includes(':') ? `[${host}]` : host;
}

/** Null if the API is turned off. */
export function apiSettings(written: z.infer<typeof apiSchema>, section: Section): ApiSettings | null {
  if (!written.enabled) return null;
  const entry = section.expand(written);
  if (entry.port !== undefined && !isPort(entry.port)) throw section.refuse(['port'], portAdvice);
  const hostAdvice = 'give a name or an address, such as holdpoint.example.com';
  const own = urlOf(section, `http://${inUrl(entry.host)}`, ['host'], hostAdvice).hostname;
  const hosts = entry.hosts.map(
    (host, index) => urlOf(section, `http://${host}`, ['hosts', index], hostAdvice).hostname,
  );
  const publicUrl = publicUrlOf(written, section);
  const publicHost = publicUrl && new URL(publicUrl).hostname;
  if (publicHost && !loopbackHosts.includes(publicHost)) hosts.push(publicHost);
  const isExposed = !loopbackHosts.includes(own) || hosts.length > 0;
  return {
    host: entry.host,
    port: entry.port === undefined ? null : Number(entry.port),
    tokens: tokensOf(entry, section, isExposed),
    hosts: [...loopbackHosts, ...(own === '0.0.0.0' || own === '[::]' ? [] : [own]), ...hosts],
    origins: entry.origins.map(
      (origin, index) =>
        urlOf(section, origin, ['origins', index], 'give an origin such as https://app.example.com').origin,
    ),
    publicUrl,
  };
}

export function publicUrlOf({ publicUrl: written }: z.infer<typeof apiSchema>, section: Section): string | null {
  const { publicUrl } = section.expand({ publicUrl: written });
  if (publicUrl === undefined) return null;
  return urlOf(section, publicUrl, ['publicUrl'], 'give an origin such as https://holdpoint.example.com').origin;
}

function urlOf(section: Section, text: string, keys: (string | number)[], advice: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` && !text.includes('*')) return url;
  throw section.refuse(keys, advice);
}

function tokensOf(entry: z.infer<typeof apiSchema>, section: Section, isExposed: boolean): NamedToken[] {
  const tokens: NamedToken[] = [];
  const add = (named: NamedToken, keys: string[]): void => {
    const token = named.token.trim();
    if (!/^[!-~]+$/.test(token)) throw section.refuse(keys, 'must be ASCII with no spaces');
    if (isExposed && token.length < shortestExposedToken) {
      throw section.refuse(
        keys,
        `must have ${shortestExposedToken} characters, as the API is reached from other hosts`,
      );
    }
    const duplicate = tokens.find((other) => other.token === token);
    if (duplicate)
      throw section.refuse(keys, `equals the token of ${duplicate.name}, so nobody could tell who decided`);
    tokens.push({ ...named, token });
  };
  if (entry.token !== undefined) add({ name: soleTokenName, role: 'approve', token: entry.token }, ['token']);
  for (const [name, named] of Object.entries(entry.tokens)) add({ name, ...named }, ['tokens', name, 'token']);
  return tokens;
}
