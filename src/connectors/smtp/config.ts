import { z } from 'zod';
import { type Endpoint, endpointOf } from '../../config/endpoint.js';
import type { Section } from '../../config/section.js';
import { expandableSchema } from '../../config/variables.js';
import type { Mailbox } from '../../domain/effect/mailbox.js';
import { senderOf } from '../mail/config.js';
import { type ProviderSettings, providerSchema, providerSettings } from '../provider.js';
import { type MailServer, mailServerOf, mailServerSchema } from './mail-server.js';

const receiptsSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ type: z.literal('mailpit'), url: expandableSchema }),
    z.strictObject({ type: z.literal('imap'), ...mailServerSchema.shape, mailbox: expandableSchema.optional() }),
  ],
  'give receipts with the type mailpit or imap',
);

export const smtpSchema = z.strictObject({
  type: z.literal('smtp'),
  ...mailServerSchema.shape,
  from: expandableSchema,
  receipts: receiptsSchema.optional(),
  ...providerSchema.shape,
});

type MailpitReceipts = Endpoint & { type: 'mailpit' };

export interface ImapReceipts extends MailServer {
  type: 'imap';
  /** Null: the one that the server marks as Sent. */
  mailbox: string | null;
}

export interface SmtpSettings extends ProviderSettings {
  server: MailServer;
  from: Mailbox;
  receipts: MailpitReceipts | ImapReceipts | null;
}

export function smtpSettings(name: string, written: z.infer<typeof smtpSchema>, section: Section): SmtpSettings {
  const entry = section.expand(written);
  const server = mailServerOf('smtp', entry, section, []);
  const receipts = entry.receipts ? receiptsOf(entry.receipts, section) : null;
  const secrets = [...server.secrets, ...(receipts?.secrets ?? [])];
  return {
    server,
    from: senderOf(entry.from, section),
    receipts,
    ...providerSettings(name, entry, { identity: server.identity, secrets }),
  };
}

function receiptsOf(entry: z.infer<typeof receiptsSchema>, section: Section): MailpitReceipts | ImapReceipts {
  if (entry.type === 'mailpit') return { type: 'mailpit', ...endpointOf(entry.url, section, ['receipts', 'url']) };
  const server = mailServerOf('imap', entry, section, ['receipts']);
  if (!server.login) throw section.refuse(['receipts'], 'IMAP needs a `user` and a `password`');
  return { type: 'imap', ...server, mailbox: entry.mailbox ?? null };
}
