import { z } from 'zod';
import { type Endpoint, endpointOf, headerValue } from '../../config/endpoint.js';
import type { Section } from '../../config/section.js';
import { expandableSchema } from '../../config/variables.js';
import { type Mailbox, parseMailbox } from '../../domain/effect/mailbox.js';
import { type ProviderSettings, providerSchema, providerSettings } from '../provider.js';

export function senderOf(from: string, section: Section): Mailbox {
  const mailbox = parseMailbox(from);
  if (mailbox) return mailbox;
  throw section.refuse(['from'], 'give one address, such as shop@example.com or "Shop <shop@example.com>"');
}

/** The keys of a mail provider that is reached over HTTP. */
export const mailApiSchema = z.strictObject({
  apiKey: expandableSchema,
  from: expandableSchema,
  url: expandableSchema.optional(),
  ...providerSchema.shape,
});

export interface MailApiSettings extends ProviderSettings {
  endpoint: Endpoint;
  from: Mailbox;
}

/** `service` has the provider's usual URL, and the header in which it takes the key, after `prefix`. */
export function mailApiSettings(
  name: string,
  entry: z.infer<typeof mailApiSchema> & { type: string },
  section: Section,
  service: { url: string; header: string; prefix: string },
): MailApiSettings {
  const apiKey = headerValue(entry.apiKey, section, ['apiKey']);
  const endpoint = endpointOf(entry.url ?? service.url, section, ['url']);
  endpoint.headers[service.header] = `${service.prefix}${apiKey}`;
  endpoint.secrets.push(apiKey);
  return { endpoint, from: senderOf(entry.from, section), ...providerSettings(name, entry, endpoint) };
}
