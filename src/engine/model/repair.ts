import type { z } from 'zod';
import { faultsOf, HoldpointError, messageOf } from '../../domain/errors.js';
import { checkExactNumbers } from '../../domain/json.js';
import { shorten } from '../../domain/words.js';
import type { Model, Turn } from './model.js';

const mostRepairs = 2;

export interface Objection {
  /** For the person, if the model never gets it right. */
  text: string;
  /** It may quote a row that the model must not see. */
  withheld?: boolean;
}

export interface Inquiry<T> {
  instructions: string;
  /** Sent as JSON, so that no text in it can pass for a part of the instructions. */
  facts: unknown;
  schema: z.ZodType<T>;
  objectTo(reply: T): Promise<Objection | null>;
}

/**
 * Asks until a reply is valid, and tells the model what was wrong with the last. The JSON comes as plain text, since
 * a step's input has no fixed shape, and many servers have no structured output.
 */
export async function askForValid<T>(model: Model, inquiry: Inquiry<T>): Promise<T> {
  const turns: Turn[] = [{ role: 'user', content: JSON.stringify(inquiry.facts) }];
  for (let repairs = 0; ; repairs += 1) {
    const text = await model.reply(inquiry.instructions, turns);
    const verdict = await judge(text, inquiry);
    if ('reply' in verdict) return verdict.reply;
    const fault = shorten(verdict.text, 1500);
    if (repairs === mostRepairs) {
      throw new HoldpointError(
        'refused',
        `${model.label} gave no usable reply in ${repairs + 1} tries. The last: ${fault}`,
      );
    }
    const told = verdict.withheld ? `${placeOf(fault)}The cause is withheld, as it may quote a row.` : fault;
    turns.push(
      { role: 'assistant', content: text.trim() || '(nothing)' },
      { role: 'user', content: `That reply cannot be used. ${told}\nSend the whole JSON object again, corrected.` },
    );
  }
}

async function judge<T>(text: string, { schema, objectTo }: Inquiry<T>): Promise<{ reply: T } | Objection> {
  let parsed: z.ZodSafeParseResult<T>;
  try {
    parsed = schema.safeParse(jsonIn(text));
  } catch (error) {
    return { text: `It is not the JSON object that was asked for: ${messageOf(error)}` };
  }
  if (!parsed.success) return { text: faultsOf(parsed.error) };
  return (await objectTo(parsed.data)) ?? { reply: parsed.data };
}

/** Models put their thinking, a sentence or a code fence around it. */
function jsonIn(reply: string): unknown {
  const text = reply.replace(/^\s*<think>.*?<\/think>/s, '');
  const [start, end] = [text.indexOf('{'), text.lastIndexOf('}')];
  if (start === -1 || end < start) throw new Error(`"${shorten(text.trim(), 200)}"`);
  const value: unknown = JSON.parse(text.slice(start, end + 1));
  checkExactNumbers(value);
  return value;
}

function placeOf(fault: string): string {
  return /^Step [\w-]+: (?:select\.key: )?/.exec(fault)?.[0] ?? '';
}
