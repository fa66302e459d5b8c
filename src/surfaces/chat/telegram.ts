import { setTimeout as sleep } from 'node:timers/promises';
import { Api, GrammyError, InputFile } from 'grammy';
import type { ReplyParameters } from 'grammy/types';
import type { ChatSettings } from '../../config/chat.js';
import { RetryAfter, Undeliverable } from '../../domain/delivery.js';
import { shorten } from '../../domain/words.js';
import type { Adapter, Place } from './platform.js';
import { fromTelegram, telegramMessage } from './telegram-format.js';

const pollSeconds = 25;
/** Telegram holds an empty poll open. A proxy or a stand-in may not. */
const afterEmptyPollMs = 100;
const longestAlert = 200;

export function telegramAdapter({ token, apiUrl }: ReturnType<ChatSettings['telegram']>): Adapter {
  const api = new Api(token, { apiRoot: apiUrl, timeoutSeconds: pollSeconds + 15 });
  let offset: number | undefined;
  return {
    name: 'telegram',
    prefix: '/',
    // A group takes 20 messages a minute, edits included, and cards need some of them.
    editGapMs: 5000,
    async post(place, post) {
      const { text, layout } = telegramMessage(post);
      return String((await call(api.sendMessage(place.chat, text, { ...layout, ...replying(place) }))).message_id);
    },
    async edit(chat, messageId, post) {
      const { text, layout } = telegramMessage(post);
      const isSame = (error: unknown): boolean =>
        error instanceof GrammyError && /not modified/.test(error.description);
      const edited = api.editMessageText(chat, Number(messageId), text, layout);
      await call(edited.catch((error: unknown) => isSame(error) || Promise.reject(error)));
    },
    async upload(place, { name, content }) {
      const file = new InputFile(Buffer.from(content), name);
      return String((await call(api.sendDocument(place.chat, file, replying(place)))).message_id);
    },
    async answer({ id }, text) {
      await call(api.answerCallbackQuery(id, text ? { text: shorten(text, longestAlert), show_alert: true } : {}));
    },
    async listen({ receive, connected, signal }) {
      // grammy's types name its own stand-in for the signal.
      const abort = signal as unknown as Parameters<Api['getMe']>[0];
      const me = await call(api.getMe(abort));
      for (let timeout = 0; !signal.aborted; timeout = pollSeconds) {
        const asked = api.getUpdates(
          { offset, timeout, allowed_updates: ['message', 'edited_message', 'callback_query'] },
          abort,
        );
        const updates = await call(asked);
        connected();
        for (const update of updates) {
          const event = fromTelegram(update, me);
          if (event) await receive(event);
          // The next poll confirms it, so it must be stored by now.
          offset = update.update_id + 1;
        }
        if (updates.length === 0) await sleep(afterEmptyPollMs);
      }
    },
  };
}

function replying({ replyTo }: Place): { reply_parameters?: ReplyParameters } {
  return replyTo ? { reply_parameters: { message_id: Number(replyTo), allow_sending_without_reply: true } } : {};
}

async function call<T>(request: Promise<T>): Promise<T> {
  try {
    return await request;
  } catch (error) {
    // The error's own words may hold the URL, and that holds the token.
    if (!(error instanceof GrammyError)) throw new Error('Telegram did not answer');
    const { error_code: code, description, parameters } = error;
    const cause = `Telegram answered ${code}: ${description}`;
    if (parameters.retry_after) throw new RetryAfter(cause, parameters.retry_after * 1000);
    // A chat is "not found" until someone adds the bot to it.
    const isHopeless = code === 413 || (code === 400 && !/chat not found/i.test(description));
    throw isHopeless ? new Undeliverable(cause) : new Error(cause);
  }
}
