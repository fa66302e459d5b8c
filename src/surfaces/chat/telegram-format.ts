import type { InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity, Update } from 'grammy/types';
import { type Incoming, noText, type Post } from './platform.js';

const mostEntities = 100;
/** Even in plain text, Telegram makes links of names, tags, commands, addresses and long numbers, but not inside code. */
const linkable = /[@#$/+]\S|\S[.:。][^\s'"]|\d{7}/;

interface Layout {
  entities: MessageEntity[];
  link_preview_options: LinkPreviewOptions;
  reply_markup: InlineKeyboardMarkup;
}

/** With no parse mode, so that no character of the text is markup. */
export function telegramMessage({ heading, lines, buttons = [], link }: Post): { text: string; layout: Layout } {
  const text = [...(heading ? [heading] : []), ...lines].join('\n');
  const entities = [...text.matchAll(/\S+/g)]
    .filter(([word]) => linkable.test(word))
    .map(({ 0: word, index }): MessageEntity => ({ type: 'code', offset: index, length: word.length }));
  // Bold and code cannot overlap.
  if (heading && entities.every(({ offset }) => offset > heading.length)) {
    entities.unshift({ type: 'bold', offset: 0, length: heading.length });
  }
  return {
    // Outside the entities, so that Telegram makes a link of it.
    text: link ? `${text}\n${link}` : text,
    layout: {
      entities: entities.length > mostEntities ? [{ type: 'pre', offset: 0, length: text.length }] : entities,
      link_preview_options: { is_disabled: true },
      reply_markup: { inline_keyboard: buttons.map(({ label, data }) => [{ text: label, callback_data: data }]) },
    },
  };
}

/** Null for all that is neither a person's message nor a click. */
export function fromTelegram(update: Update, bot: { id: number; username: string }): Incoming | null {
  const query = update.callback_query;
  if (query?.message && query.data !== undefined) {
    const messageId = String(query.message.message_id);
    const place = { chat: String(query.message.chat.id), messageId, answerTo: messageId };
    return { type: 'click', id: query.id, user: String(query.from.id), ...place, data: query.data };
  }
  const message = update.message ?? update.edited_message;
  if (!message?.from || message.from.is_bot) return null;
  const { chat, from, message_id, edit_date, reply_to_message } = message;
  if (message.new_chat_members || message.left_chat_member || message.pinned_message) return null;
  const written = message.text ?? message.caption ?? '';
  // The name as a word or after a command, but not in an address such as sales@name.example.
  const text = written.replace(new RegExp(`(^/\\w+|^|\\s)@${bot.username}(?![\\w.@-]*\\w)`, 'gi'), '$1');
  // In a forum, every message replies to the one that began its topic.
  const parent = reply_to_message?.forum_topic_created ? undefined : reply_to_message;
  if (!parent && /^\/\w+@\w/.test(text)) return null;
  return {
    type: 'text',
    id: `${bot.id}/${chat.id}/${message_id}${update.edited_message ? `/${update.update_id}` : ''}`,
    user: String(from.id),
    chat: String(chat.id),
    messageId: String(message_id),
    text: text.trim() || noText,
    replyTo: parent && String(parent.message_id),
    answerTo: String(message_id),
    addressed: chat.type === 'private' || text !== written || parent?.from?.id === bot.id,
    edited: edit_date !== undefined,
  };
}
