import { z } from 'zod';
import { type Json, jsonSchema } from './json.js';

export const subjectSchema = z.strictObject({ kind: z.enum(['run', 'plan']), id: z.string().min(1) });
export type Subject = z.infer<typeof subjectSchema>;

/** `kind` picks the deliverer, and only that reads the address. It is stored, so it must hold no secret. */
export const destinationSchema = z.strictObject({ kind: z.string().regex(/^[\w-]{1,40}$/), address: jsonSchema });
export type Destination = z.infer<typeof destinationSchema>;

export interface Subscription {
  id: string;
  subject: Subject;
  destination: Destination;
  /** The number of the last event that was delivered. */
  cursor: number;
  /** The deliverer's own notes, such as the ids of a thread and its messages. Null at first. */
  memo: Json;
}

/** What the `deliver` workflow does next. */
export type DeliveryStep = { kind: 'more' | 'wait' | 'end' } | { kind: 'sample'; afterMs: number; sampled: string };
