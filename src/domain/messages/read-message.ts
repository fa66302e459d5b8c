import { type Column, columnsLike } from '../column.js';
import { parseCondition } from '../condition/index.js';
import { at, HoldpointError } from '../errors.js';
import type { Correction } from '../run/correction.js';
import type { Definition } from '../run/definition.js';
import type { Preview } from '../run/preview.js';
import type { Revision } from '../run/revision.js';
import type { Row, Scalar } from '../value.js';
import { readAssignment } from './assignment.js';
import { readFrame } from './frames.js';
import { conditionIn, mentionsIn } from './mentions.js';
import { isQuestion } from './remarks.js';
import { ValueSearch } from './value-search.js';

/** With `replaces`, the correction takes the place of its writer's last one that is not accepted yet. */
export type Reading =
  { kind: 'correction'; correction: Correction; replaces?: true } | { kind: 'unclear'; why: string };

/** A sentence that names a value. Show it every selected row, then ask what it means. */
export interface Search {
  kind: 'search';
  see(row: Row): void;
  conclude(): Reading;
}

export interface MessageContext {
  columns: readonly Column[];
  params: Record<string, Scalar>;
  /** What the table is called, such as `orders`. */
  nouns: string[];
  /** The fields that `set` may name, where they are not `columns`. */
  settable?: readonly Column[];
}

export const correctionForms =
  'exclude CONDITION, only CONDITION, include CONDITION, where CONDITION, set FIELD = VALUE or undo';

export const notCertain = `the message is not in a form that is certain; write ${correctionForms}`;
export const aQuestion = `a question changes nothing; write ${correctionForms}`;

const commandForm = /^(exclude|include|where|only|keep\s+only|set|undo(?:\s+where)?)(?![^\s(])(.*)$/is;
const undoAll = /^undo(\s+(all|everything))?[.!]*$/i;

/** Reads a message without a model. Whatever is not certain is `unclear`. */
export function readMessage(text: string, context: MessageContext): Reading | Search {
  const message = text.trim();
  const [, replacement] = /^instead[\s,:]+(?![\s,:]|instead)(.+)$/is.exec(message) ?? [];
  if (replacement) return replacing(readMessage(replacement, context));
  if (undoAll.test(message)) return { kind: 'correction', correction: { excludeAll: true, undo: true } };
  const [, keyword, rest = ''] = commandForm.exec(message) ?? [];
  const command = keyword ? attempt(() => readCommand(keyword.toLowerCase(), rest.trim(), context)) : null;
  if (command?.kind === 'correction') return command;
  // "exclude cancelled orders" starts like a command, and is a sentence.
  return readSentence(message, context) ?? command ?? notUnderstood(message);
}

function replacing<T extends Reading | Search>(reading: T): T {
  if (reading.kind === 'search') return { ...reading, conclude: () => replacing(reading.conclude()) };
  return reading.kind === 'correction' ? { ...reading, replaces: true } : reading;
}

function readCommand(keyword: string, rest: string, context: MessageContext): Correction {
  if (keyword === 'set') return { set: at('set', () => readAssignment(rest, context.settable ?? context.columns)) };
  at(keyword, () => parseCondition(rest, context.columns, context.params));
  if (keyword.startsWith('undo')) return { exclude: rest, undo: true };
  if (keyword === 'exclude') return { exclude: rest };
  if (keyword === 'include') return { include: rest };
  return keyword === 'where' ? { where: rest } : { only: rest };
}

function readSentence(message: string, context: MessageContext): Reading | Search | null {
  const frame = readFrame(message);
  if (!frame) return null;
  const { intent, object } = frame;
  const condition = conditionIn(object, context.nouns);
  if (condition !== null) return attempt(() => readCommand(intent, condition, context));
  if (columnsLike(object, context.columns).length > 0) return null;
  const mentions = mentionsIn(object, context.columns, context.nouns);
  if (mentions.length === 0) {
    const advice = `put it in quotes if it is one, or write a condition: ${intent} FIELD = 'VALUE'`;
    return { kind: 'unclear', why: `"${object}" does not name exactly one value; ${advice}` };
  }
  const search = new ValueSearch(mentions, context.columns);
  return {
    kind: 'search',
    see: (row) => search.see(row),
    conclude: () => attempt(() => readCommand(intent, search.condition(intent), context)),
  };
}

function attempt(read: () => Correction): Reading {
  try {
    return { kind: 'correction', correction: read() };
  } catch (error) {
    if (error instanceof HoldpointError) return { kind: 'unclear', why: error.message };
    throw error;
  }
}

function notUnderstood(message: string): Reading {
  return { kind: 'unclear', why: isQuestion(message) ? aQuestion : notCertain };
}

export interface Utterance {
  text: string;
  /** Its parameters, and a tool's input, may hold row data from earlier steps of a plan. */
  definition: Definition;
  /** With the corrections of the messages before this one. */
  revision: Revision;
  /** Row data. */
  breakdown: Preview['breakdown'];
  /** Why the run cannot take a correction; null if it can. */
  objectTo(correction: Correction): string | null;
}

/** Reads free text with a language model. It ends within a bounded time, and throws a `HoldpointError`. */
export type Interpreter = (utterance: Utterance) => Promise<Reading>;
