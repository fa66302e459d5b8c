import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { text as bodyOf } from 'node:stream/consumers';
import { listenLocally, people, shutDown, type Workspace } from './workspace.js';

const { TelegramServer } = createRequire(import.meta.url)('telegram-test-api/lib/telegramServer.js');

const botToken = '666:local-secret';

interface Stored {
  messageId: number;
  message: {
    chat_id: string;
    text: string;
    reply_parameters?: { message_id: number };
    reply_markup: { inline_keyboard: { text: string; callback_data: string }[][] };
  };
}

/**
 * `telegram-test-api`, behind a front for what it lacks: it takes no files, forgets the answers to clicks, and hands
 * out each update once, whatever the offset.
 */
export async function startTelegram(): Promise<Workspace> {
  const telegram = new TelegramServer();
  const back = createServer(telegram.webServer);
  const backAddress = await listenLocally(back);
  let unconfirmed: { update_id: number }[] = [];
  let latest: object | undefined;
  let chats = 1000;

  const front = createServer(async (request, response) => {
    const body = await bodyOf(request).catch(() => '{}');
    const method = request.url?.split('/').at(-1);
    const answer = (value: object, status = 200) => void response.writeHead(status).end(JSON.stringify(value));
    if (workspace.outage) {
      workspace.outage.refused += 1;
      return answer({ ok: false, error_code: 502, description: 'Bad Gateway' }, 502);
    }
    if (method === 'sendDocument') {
      const [, name = '', content = ''] = /filename=([^\r]*).*?\r\n\r\n(.*)\r\n--/s.exec(body) ?? [];
      workspace.files.push({ name, content });
      return answer({ ok: true, result: { message_id: telegram.messageId++ } });
    }
    const given = JSON.parse(body || '{}');
    if (method === 'getUpdates') {
      const fresh = telegram.getUpdates(botToken);
      latest = fresh.at(-1) ?? latest;
      unconfirmed = [...unconfirmed.filter(({ update_id }) => update_id >= (given.offset ?? 0)), ...fresh];
      return answer({ ok: true, result: unconfirmed });
    }
    if (method === 'answerCallbackQuery' && given.text) workspace.whispers.push(given.text);
    const buttons: { callback_data: string }[] = given.reply_markup?.inline_keyboard.flat() ?? [];
    if (given.text?.length > 4096 || buttons.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64)) {
      return answer({ ok: false, error_code: 400, description: 'Bad Request: too long' }, 400);
    }
    const headers = { 'content-type': 'application/json' };
    const passed = await fetch(`http://${backAddress}${request.url}`, { method: 'POST', headers, body: body || '{}' });
    answer((await passed.json()) as object);
  });

  const workspace: Workspace = {
    settings: { token: botToken, apiUrl: `http://${await listenLocally(front)}` },
    newChat: () => String(++chats),
    async write(chat, who, text, replyTo) {
      const id = String(telegram.messageId);
      const reply_to_message = replyTo && { message_id: Number(replyTo) };
      const from = { id: people[who] };
      await telegram.addUserMessage({
        botToken,
        from,
        chat: { id: Number(chat), type: 'private' },
        text,
        reply_to_message,
      });
      return id;
    },
    click: ({ id, chat, buttons }, who, index) =>
      telegram.addUserCallback({
        botToken,
        from: { id: people[who] },
        message: { message_id: Number(id), chat: { id: Number(chat) } },
        data: buttons[index]?.data,
      }),
    repeat: async () => void unconfirmed.push({ ...latest, update_id: telegram.updateId++ }),
    isConfirmed: () =>
      unconfirmed.length === 0 && telegram.storage.userMessages.every(({ isRead }: { isRead: boolean }) => isRead),
    messages: (chat) =>
      (telegram.storage.botMessages as Stored[])
        .filter(({ message }) => message.chat_id === chat)
        .map(({ messageId, message }) => ({
          id: String(messageId),
          chat,
          text: message.text,
          replyTo: message.reply_parameters?.message_id.toString(),
          buttons: message.reply_markup.inline_keyboard
            .flat()
            .map(({ text, callback_data }) => ({ label: text, data: callback_data })),
        })),
    whispers: [],
    files: [],
    outage: null,
    async stop() {
      await shutDown(front);
      await shutDown(back);
    },
  };
  return workspace;
}
