import { z } from 'zod';
import type { Section } from './section.js';
import { expandableSchema } from './variables.js';

export const logLevels = ['debug', 'info', 'warn', 'error'] as const;
export const logFormats = ['json', 'text'] as const;

export const logSchema = z.strictObject({
  level: z.enum(logLevels).default('info'),
  /** Default: text at a terminal, and otherwise JSON. */
  format: z.enum(logFormats).optional(),
});

export type LogSettings = z.infer<typeof logSchema>;

export const metricsSchema = z.strictObject({
  host: expandableSchema.default('127.0.0.1'),
  port: z.union([z.int(), expandableSchema]).optional(),
  token: expandableSchema.optional(),
});

/** Where a worker serves its metrics. */
export interface MetricsSettings {
  host: string;
  port: number;
  token?: string;
}

export const portAdvice = 'must be a port from 1 to 65535, or 0 for any free one';

export function isPort(written: string | number): boolean {
  return /^\d{1,5}$/.test(String(written)) && Number(written) <= 65_535;
}

/** Null if neither the file nor the caller names a port. */
export function metricsSettings(
  written: z.infer<typeof metricsSchema>,
  section: Section,
  givenPort?: number,
): MetricsSettings | null {
  const wanted = givenPort ?? written.port;
  if (wanted === undefined) return null;
  const { host, port, token } = section.expand({ ...written, port: wanted });
  if (!isPort(port)) throw section.refuse(['port'], portAdvice);
  return { host, port: Number(port), token: token?.trim() };
}
