import type { LanguageModel } from 'ai';
import type { ModelSettings } from '../../config/model.js';

export function baseUrlOf({ endpoint }: ModelSettings): string {
  return `${endpoint.origin}${endpoint.basePath}`;
}

/** Adds what the configured URL carries. It follows no redirect, which would take the key and the prompt elsewhere. */
export function fetchFor({ endpoint }: ModelSettings): typeof fetch {
  return (url, init) => {
    const headers = new Headers(init?.headers);
    for (const [name, value] of Object.entries(endpoint.headers)) if (!headers.has(name)) headers.set(name, value);
    return fetch(`${url}${endpoint.query && `?${endpoint.query}`}`, { ...init, headers, redirect: 'manual' });
  };
}

export function loginOf({ provider, apiKey }: ModelSettings): Record<string, string> {
  if (apiKey === undefined) return {};
  return provider === 'anthropic'
    ? { 'x-api-key': apiKey, 'anthropic-version': '2023-06-01' }
    : { authorization: `Bearer ${apiKey}` };
}

/** The URL and the key are always given, so the SDK takes neither from the environment. */
export async function languageModelOf(settings: ModelSettings): Promise<LanguageModel> {
  const { provider, name, apiKey } = settings;
  const options = { baseURL: baseUrlOf(settings), apiKey, fetch: fetchFor(settings) };
  switch (provider) {
    case 'anthropic':
      return (await import('@ai-sdk/anthropic')).createAnthropic(options)(name);
    case 'openai':
      return (await import('@ai-sdk/openai')).createOpenAI(options).responses(name);
    case 'openai-compatible':
      return (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({ ...options, name: provider })(name);
  }
}
