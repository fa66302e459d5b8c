import { z } from 'zod';
import type { Connector } from '../connector.js';
import { type MailApiSettings, mailApiSchema, mailApiSettings } from '../mail/config.js';

const schema = z.strictObject({ type: z.literal('resend'), ...mailApiSchema.shape });
const service = { url: 'https://api.resend.com', header: 'authorization', prefix: 'Bearer ' };

export const resend: Connector<z.infer<typeof schema>, MailApiSettings> = {
  schema,
  settings: (name, written, section) => mailApiSettings(name, section.expand(written), section, service),
  effects: { action: 'send', open: async (settings) => (await import('./effect.js')).resendEffect(settings) },
};
