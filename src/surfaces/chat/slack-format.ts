import { z } from 'zod';
import { type Incoming, noText, type Post } from './platform.js';

const longestSection = 3000;

export function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function plainText(text: string): { type: 'plain_text'; text: string; emoji: false } {
  return { type: 'plain_text', text, emoji: false };
}

function linkTo(url: string): { type: 'mrkdwn'; text: string; verbatim: true } {
  return { type: 'mrkdwn', text: `<${escaped(url)}|Open the web page>`, verbatim: true };
}

/** Data goes only in `plain_text` blocks, in which Slack reads no markup. `text` is for the notification. */
export function slackMessage({ heading, lines, buttons = [], link }: Post) {
  const sections: string[] = heading ? [escaped(heading), ''] : [''];
  for (const line of lines.map(escaped)) {
    const last = sections.pop() ?? '';
    const joined = last ? `${last}\n${line}` : line;
    sections.push(...(joined.length <= longestSection ? [joined] : [last, line]));
  }
  const elements = buttons.map(({ label, data }, index) => ({
    type: 'button' as const,
    action_id: `choice-${index}`,
    // An escaped label could pass the limit of 75 characters.
    text: plainText(label.replaceAll('<', '‹').replaceAll('>', '›')),
    value: data,
  }));
  return {
    text: escaped([heading, lines[0]].filter(Boolean).join(': ')),
    parse: 'none' as const,
    blocks: [
      ...sections.filter(Boolean).map((text) => ({ type: 'section' as const, text: plainText(text) })),
      ...(link ? [{ type: 'context' as const, elements: [linkTo(link)] }] : []),
      ...(elements.length > 0 ? [{ type: 'actions' as const, elements }] : []),
    ],
  };
}

/** The text as its writer typed it: Slack wraps addresses in angle brackets and escapes three characters. */
function asTyped(text: string): string {
  return text
    .replace(/<(?:mailto:|tel:)?([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => label || target)
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

const messageSchema = z.object({
  user: z.string().optional(),
  bot_id: z.string().optional(),
  text: z.string().default(''),
  ts: z.string(),
  thread_ts: z.string().optional(),
  parent_user_id: z.string().optional(),
  edited: z.object({ ts: z.string() }).optional(),
});

const messageEventSchema = messageSchema.extend({
  type: z.literal('message'),
  subtype: z.enum(['thread_broadcast', 'file_share', 'me_message', 'message_changed']).optional(),
  channel: z.string(),
  channel_type: z.string().optional(),
  message: messageSchema.optional(),
  previous_message: z.object({ text: z.string().optional() }).optional(),
});

const actionSchema = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: z.object({ ts: z.string(), thread_ts: z.string().optional() }),
  actions: z.tuple([z.object({ value: z.string(), action_ts: z.string() })], z.unknown()),
});

/** Null for all that is neither a person's message nor a click. */
export function fromSlack(payload: unknown, botUser: string): Incoming | null {
  const action = actionSchema.safeParse(payload).data;
  if (action) {
    const { user, channel, message, actions } = action;
    const [{ value, action_ts }] = actions;
    const place = { chat: channel.id, messageId: message.ts, answerTo: message.thread_ts };
    return { type: 'click', id: `${channel.id}/${user.id}/${action_ts}`, user: user.id, ...place, data: value };
  }
  const event = z.object({ event: messageEventSchema }).safeParse(payload).data?.event;
  if (!event) return null;
  const { user, bot_id, text, ts, thread_ts, parent_user_id, edited } = event.message ?? event;
  const isChange = event.subtype === 'message_changed';
  if (!user || user === botUser || bot_id) return null;
  // A link's preview or a new reply changes a message too.
  if (isChange && (!edited || text === event.previous_message?.text)) return null;
  const mention = `<@${botUser}>`;
  return {
    type: 'text',
    // One message can come under several event ids, and its `ts` is the same in all.
    id: `${event.channel}/${ts}${isChange ? `/${edited?.ts}` : ''}`,
    user,
    chat: event.channel,
    messageId: ts,
    text: asTyped(text.replaceAll(mention, '')).trim() || noText,
    replyTo: thread_ts,
    answerTo: thread_ts,
    addressed: event.channel_type === 'im' || text.includes(mention) || parent_user_id === botUser,
    edited: isChange,
  };
}
