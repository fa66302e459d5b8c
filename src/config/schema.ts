import { z } from 'zod';
import { connectionSchema } from '../connectors/index.js';
import { apiSchema } from './api.js';
import { chatSchema } from './chat.js';
import { durationSchema, timeoutSchema } from './duration.js';
import { modelSchema } from './model.js';
import { logSchema, metricsSchema } from './monitoring.js';
import { temporalSchema } from './temporal.js';
import { expandableSchema } from './variables.js';
import { webhookSchema } from './webhooks.js';

const connectionName = z.string().regex(/^[^.]+$/, "a connection's name must not be empty or hold a dot");

const jobName = z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,59}$/u, "a job's name takes letters, digits, _ and -");

const timingSchema = z.strictObject({
  heartbeatTimeout: timeoutSchema.pipe(z.number().min(1000, 'must be at least 1s')).default(5000),
  retryInterval: timeoutSchema.default(1000),
  receiptWaits: z.array(durationSchema).default([1000, 5000, 15_000, 60_000]),
});

export const configSchema = z.strictObject({
  connections: z.record(connectionName, z.lazy(connectionSchema)).default({}),
  jobs: z.record(jobName, z.string().min(1)).default({}),
  tasks: z.string().min(1).optional(),
  model: modelSchema.optional(),
  ledger: expandableSchema.optional(),
  temporal: temporalSchema.default({}),
  api: apiSchema.prefault({}),
  webhooks: z.record(z.string().min(1), webhookSchema).default({}),
  chat: chatSchema.prefault({}),
  approval: z.strictObject({ secondPerson: z.boolean().default(false) }).prefault({}),
  log: logSchema.prefault({}),
  metrics: metricsSchema.prefault({}),
  timing: timingSchema.prefault({}),
  undoWindow: durationSchema.prefault('90d'),
});
