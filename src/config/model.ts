import { z } from 'zod';
import { durationSchema } from './duration.js';
import { type Endpoint, endpointOf, headerValue } from './endpoint.js';
import type { Section } from './section.js';
import { expandableSchema } from './variables.js';

const usualUrls = { anthropic: 'https://api.anthropic.com/v1', openai: 'https://api.openai.com/v1' };
/** Its API demands a limit. */
const anthropicOutputTokens = 16_000;

export const modelSchema = z
  .strictObject({
    provider: z.enum(['anthropic', 'openai', 'openai-compatible']),
    name: expandableSchema,
    url: expandableSchema.optional(),
    apiKey: expandableSchema.optional(),
    rowData: z
      .union([z.enum(['none', 'all']), z.array(z.string())], 'give none, all, or a list of connections')
      .default('none'),
    // A call and its repairs must fit into the 15 minutes that a plan gives an activity.
    timeout: durationSchema.pipe(z.number().max(240_000, 'must be at most 4m')).default(120_000),
    maxOutputTokens: z.int().positive().optional(),
  })
  .superRefine((model, context) => {
    const needed = model.provider === 'openai-compatible' ? 'url' : 'apiKey';
    if (model[needed] !== undefined) return;
    context.addIssue({ code: 'custom', message: `the provider ${model.provider} needs \`${needed}\`` });
  });

type ModelEntry = z.infer<typeof modelSchema>;

export interface ModelSettings extends Pick<ModelEntry, 'provider' | 'name' | 'apiKey' | 'maxOutputTokens'> {
  /** Its secrets include the key. */
  endpoint: Endpoint;
  /** The connections whose rows the model may see. */
  rowData: 'all' | string[];
  timeoutMs: number;
}

export function modelSettings(entry: ModelEntry, section: Section, connectionNames: string[]): ModelSettings {
  const { provider, name, url, apiKey: key, rowData, timeout, maxOutputTokens } = section.expand(entry);
  const unknown = Array.isArray(rowData) ? rowData.find((one) => !connectionNames.includes(one)) : undefined;
  if (unknown !== undefined) throw section.refuse(['rowData'], `there is no connection ${JSON.stringify(unknown)}`);
  const endpoint = endpointOf(url ?? (provider === 'openai-compatible' ? '' : usualUrls[provider]), section, ['url']);
  const apiKey = key && headerValue(key, section, ['apiKey']);
  return {
    provider,
    name,
    apiKey,
    endpoint: { ...endpoint, secrets: [...endpoint.secrets, ...(apiKey ? [apiKey] : [])] },
    rowData: rowData === 'none' ? [] : rowData,
    timeoutMs: timeout,
    maxOutputTokens: maxOutputTokens ?? (provider === 'anthropic' ? anthropicOutputTokens : undefined),
  };
}
