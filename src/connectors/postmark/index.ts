import { z } from 'zod';
import { expandableSchema } from '../../config/variables.js';
import type { Connector } from '../connector.js';
import { mailApiSchema, mailApiSettings } from '../mail/config.js';
import type { PostmarkSettings } from './effect.js';

const schema = z.strictObject({
  type: z.literal('postmark'),
  ...mailApiSchema.shape,
  stream: expandableSchema.default('outbound'),
});
const service = { url: 'https://api.postmarkapp.com', header: 'x-postmark-server-token', prefix: '' };

export const postmark: Connector<z.infer<typeof schema>, PostmarkSettings> = {
  schema,
  settings(name, written, section) {
    const entry = section.expand(written);
    return { ...mailApiSettings(name, entry, section, service), stream: entry.stream };
  },
  effects: { action: 'send', open: async (settings) => (await import('./effect.js')).postmarkEffect(settings) },
};
