import { z } from 'zod';
import { canonicalJson } from '../digest.js';
import { jsonWith } from '../json.js';
import { fieldOf, type Row, toText } from '../value.js';
import { canonical, exactJsonText, parseExactJson } from './exact-json.js';
import { parseMailbox } from './mailbox.js';

const name = z.string().min(1);
const exactNumber = z
  .number()
  .refine(
    (number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER,
    'is too large to be read exactly; write its digits in a template, as "{{ 9007199254740993 }}"',
  );
const exactJsonSchema = jsonWith(exactNumber, 'Json');

export const sendSchema = z
  .strictObject({
    via: name,
    to: name,
    subject: name,
    text: name.optional(),
    html: name.optional(),
    replyTo: name.optional(),
  })
  .refine((send) => send.text !== undefined || send.html !== undefined, 'give `text`, `html` or both');

export const requestSchema = z
  .strictObject({
    via: name,
    method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE', 'GET']),
    path: z.string().regex(/^\/(?!\/)/, "must start with one /; the host is the connection's"),
    query: z.record(name, z.union([z.string(), exactNumber, z.boolean()])).optional(),
    json: exactJsonSchema.optional(),
    /** Maps a name of our choice to a path in the answer, such as `data.id`. */
    keep: z.record(name, name).optional(),
  })
  .refine((request) => request.method !== 'GET' || request.json === undefined, 'a GET request takes no `json`');

export type Send = z.infer<typeof sendSchema>;
export type Request = z.infer<typeof requestSchema>;
export type Action = { send: Send } | { request: Request };

const mailFields = ['to', 'subject', 'text', 'html', 'replyTo'] as const;

/** Null for a job that changes rows, and for a task. */
export function actionOf({ send, request }: { send?: Send; request?: Request }): Action | null {
  return (send && { send }) ?? (request && { request }) ?? null;
}

export function viaOf(action: Action): string {
  return 'send' in action ? action.send.via : action.request.via;
}

/** The fields of an item's content that a person approves, in the order to show them. `path` includes the query. */
export function contentFields(action: Action): string[] {
  if ('send' in action) return mailFields.filter((field) => action.send[field] !== undefined);
  return action.request.json === undefined ? ['method', 'path'] : ['method', 'path', 'json'];
}

/** A field of an item's content, or undefined if the action has none. */
export function contentText(content: Row, field: string): string | undefined {
  const value = fieldOf(content, field);
  return value === null ? undefined : toText(value);
}

/** Whom an effect reaches, however it is worded. */
export function recipientOf(content: Row): string {
  const task = contentText(content, 'task');
  if (task !== undefined) return `Item ${contentText(content, 'key')} of the task ${task}`;
  const to = contentText(content, 'to');
  if (to !== undefined) return (parseMailbox(to)?.address ?? to.trim()).toLowerCase();
  return `${contentText(content, 'method')} ${canonicalPath(content)}`;
}

/** What makes two effects the same. */
export function identifyingContent(content: Row): Row {
  const text = (field: string): string | null => contentText(content, field) ?? null;
  if (text('task') !== null) {
    const sorted = (field: string): string => canonicalJson(JSON.parse(text(field) ?? 'null'));
    return { task: text('task'), item: sorted('item'), input: sorted('input') };
  }
  if (text('to') !== null) {
    // A job file saved with other line ends, or with another kind of YAML block, is still the same mail.
    const body = (field: string): string | null => text(field)?.replace(/\r\n?/g, '\n').trimEnd() ?? null;
    return { to: recipientOf(content), subject: text('subject'), text: body('text'), html: body('html') };
  }
  const json = parseExactJson(text('json') ?? '');
  return {
    method: text('method'),
    path: canonicalPath(content),
    json: json === undefined ? text('json') : exactJsonText(canonical(json)),
  };
}

function canonicalPath(content: Row): string {
  const [, path = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(contentText(content, 'path') ?? '') ?? [];
  if (query === '') return path;
  const nameOf = (pair: string): string => pair.split('=', 1)[0] ?? '';
  const pairs = query.split('&').sort((a, b) => Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b)));
  return `${path}?${pairs.join('&')}`;
}
