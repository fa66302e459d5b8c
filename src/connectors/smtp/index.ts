import type { z } from 'zod';
import type { Connector } from '../connector.js';
import { type SmtpSettings, smtpSchema, smtpSettings } from './config.js';

export const smtp: Connector<z.infer<typeof smtpSchema>, SmtpSettings> = {
  schema: smtpSchema,
  settings: smtpSettings,
  effects: {
    action: 'send',
    open: async (settings) => (await import('./effect.js')).smtpEffect(settings),
    // Its check sends no mail, and its receipts are on another server.
    unmetered: () => ['check', 'lookUpReceipt'],
  },
};
