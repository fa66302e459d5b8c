import { createHash, createHmac, randomBytes, randomUUID, timingSafeEqual } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Client } from '../../client.js';
import { type ApiSettings, type NamedToken, soleTokenName } from '../../config/api.js';
import type { Config } from '../../config/index.js';
import { mayActAs, type Role } from '../../domain/access.js';
import { badInput, messageOf } from '../../domain/errors.js';
import { ApiError } from './problem.js';

export interface Caller {
  name: string;
  role: Role;
}

export function tokenFileOf({ stateDirectory }: Config): string {
  return join(stateDirectory, 'api-token');
}

/** Who may ask, and from where. It follows the config, so taking a token out of the file revokes it at once. */
export class Access {
  private last: { config: Config; settings: ApiSettings };
  private complaint = '';

  constructor(
    private readonly config: () => Config,
    private readonly notes: Client['notes'],
    private readonly notify: (notice: string) => void,
  ) {
    const first = config();
    this.last = { config: first, settings: settingsOf(first) };
  }

  /** A page in a browser can reach loopback, under a name of its own too. */
  checkSource(host: string | undefined, origin: string | undefined): void {
    const { hosts, origins } = this.settings;
    const [, name = ''] = /^(.*?)(?::\d+)?$/.exec(host?.toLowerCase() ?? '') ?? [];
    if (!hosts.includes(name)) {
      throw new ApiError('forbidden', 'This server does not answer to that Host. `api.hosts` lists further names.');
    }
    const own = [`http://${host}`, `https://${host}`].map((text) => text.toLowerCase());
    if (origin !== undefined && ![...own, ...origins].includes(origin)) {
      throw new ApiError('forbidden', 'Requests from that Origin are refused. `api.origins` lists the allowed ones.');
    }
  }

  callerOf(authorization: string | undefined): Caller {
    const [, token] = /^Bearer +(\S+)$/i.exec(authorization ?? '') ?? [];
    if (token === undefined) throw new ApiError('unauthorized', 'Send a token, as `Authorization: Bearer TOKEN`.');
    const given = sha256(token);
    const [found] = this.settings.tokens.filter((known) => timingSafeEqual(sha256(known.token), given));
    if (!found) throw new ApiError('unauthorized', 'This server does not know that token.');
    return { name: found.name, role: found.role };
  }

  /** The token for the code of a sign-in link. */
  redeem(code: string): Promise<string> {
    return redeemCode(code, this.settings.tokens, this.notes);
  }

  /** A slip in the config must not keep anyone from stopping a run, so the last good settings stay. */
  private get settings(): ApiSettings {
    try {
      const config = this.config();
      if (config !== this.last.config) this.last = { config, settings: settingsOf(config) };
    } catch (error) {
      const complaint = `The API keeps its earlier tokens until the config is mended. ${messageOf(error)}`;
      if (complaint !== this.complaint) this.notify(complaint);
      this.complaint = complaint;
    }
    return this.last.settings;
  }
}

export function demandRole({ name, role }: Caller, needed: Role): void {
  if (mayActAs(role, needed)) return;
  throw new ApiError('forbidden', `This needs the role ${needed}, and ${name} has ${role}. Nothing was changed.`);
}

function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

export function settingsOf(config: Config): ApiSettings {
  const settings = config.api();
  if (!settings) return { host: '', port: null, tokens: [], hosts: [], origins: [], publicUrl: null };
  if (settings.tokens.length > 0) return settings;
  return { ...settings, tokens: [{ name: soleTokenName, role: 'approve', token: generatedToken(config) }] };
}

function generatedToken(config: Config): string {
  const file = tokenFileOf(config);
  mkdirSync(config.stateDirectory, { recursive: true });
  if (!existsSync(file)) {
    writeFileSync(file, `hp_${randomBytes(32).toString('base64url')}\n`, { mode: 0o600, flag: 'wx', flush: true });
  }
  chmodSync(file, 0o600);
  const token = readFileSync(file, 'utf8').trim();
  if (!/^[!-~]{16,}$/.test(token)) throw badInput(`${file} holds no token. Delete it, and a new one is made.`);
  return token;
}

// A link stays in a terminal's log and a browser's history, so it carries no token, only a code that is soon worthless.

const validForMs = 60 * 60 * 1000;

function signed(claim: string, token: string): string {
  return `${claim}.${createHmac('sha256', token).update(`sign-in ${claim}`).digest('base64url').slice(0, 24)}`;
}

export function signInCode(token: string, now = Date.now()): string {
  return signed(`${(now + validForMs).toString(36)}.${randomBytes(6).toString('base64url')}`, token);
}

/** The actor's own token, or the one that is nobody's. A link never signs in as another person. */
export function tokenFor(actor: string, tokens: readonly NamedToken[]): string | undefined {
  const named = (wanted: string) => tokens.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  return (named(actor) ?? named(soleTokenName))?.token;
}

const spentTopic = 'sign-in';
const spentSchema = z.object({ claim: z.string(), expiresAt: z.number(), taker: z.string() });

/** Gives the token that the code was made from, once. The ledger remembers that, over a restart and for every server. */
async function redeemCode(code: string, tokens: readonly NamedToken[], notes: Client['notes']): Promise<string> {
  const [expiry = '', nonce] = code.split('.');
  const [claim, expiresAt] = [`${expiry}.${nonce}`, Number.parseInt(expiry, 36)];
  const given = Buffer.from(code);
  const found = tokens.find(({ token }) => {
    const expected = Buffer.from(signed(claim, token));
    return expected.length === given.length && timingSafeEqual(expected, given);
  });
  const refusal = new ApiError('unauthorized', 'That link is used up or too old. `holdpoint page` prints a new one.');
  if (!found || expiresAt < Date.now()) throw refusal;

  const taker = randomUUID();
  await notes.add(spentTopic, claim, { claim, expiresAt, taker });
  const spent = z.array(spentSchema).parse(await notes.all(spentTopic));
  // Another server's clock may lag.
  for (const old of spent) if (old.expiresAt + validForMs < Date.now()) await notes.remove(spentTopic, old.claim);
  if (!spent.some((one) => one.taker === taker)) throw refusal;
  return found.token;
}
