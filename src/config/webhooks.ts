import { z } from 'zod';
import { basicToken, parseUrl } from './endpoint.js';
import type { Section } from './section.js';
import { expandableSchema } from './variables.js';

const webhookEvents = ['run.needs_person', 'run.ended', 'plan.needs_person', 'plan.ended'] as const;
export type WebhookEvent = (typeof webhookEvents)[number];

export const webhookSchema = z.strictObject({
  url: expandableSchema,
  secret: expandableSchema,
  events: z
    .array(z.enum(webhookEvents))
    .min(1)
    .default([...webhookEvents]),
});

export interface WebhookSettings {
  url: string;
  /** From a login in the URL. */
  headers: Record<string, string>;
  key: Buffer;
  events: WebhookEvent[];
}

const shortestKeyBytes = 24;

export function webhookSettings(written: z.infer<typeof webhookSchema>, section: Section): WebhookSettings {
  const entry = section.expand(written);
  const parsed = parseUrl(entry.url, ['http', 'https']);
  if (!parsed) throw section.refuse(['url'], 'give a URL such as https://example.com/hooks/holdpoint');
  const [, base64 = ''] = /^(?:whsec_)?([A-Za-z0-9+/]+={0,2})$/.exec(entry.secret.trim()) ?? [];
  const key = Buffer.from(base64, 'base64');
  if (key.length < shortestKeyBytes) {
    throw section.refuse(['secret'], `give ${shortestKeyBytes} bytes or more in base64: \`openssl rand -base64 32\``);
  }
  const { url, login } = parsed;
  return {
    url: `${url.origin}${url.pathname}${url.search}`,
    headers: login ? { authorization: `Basic ${basicToken(login)}` } : {},
    key,
    events: entry.events,
  };
}
