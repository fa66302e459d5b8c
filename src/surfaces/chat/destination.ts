import type { Destination } from '../../client.js';
import type { ChatPlatform } from '../../config/chat.js';
import { badInput } from '../../domain/errors.js';

export function chatDestination(platform: string, chat: string): Destination {
  return { kind: platform, address: { chat } };
}

/** Replies name a chat by its id, so a name would leave them unheard. */
const target = /^(?:slack:[CGD][A-Z0-9]+|telegram:-?[1-9]\d*)$/;

/** Reads `slack:C024BE91L` or `telegram:-1001234567890`. */
export function readDestination(text: string, configured: readonly ChatPlatform[]): Destination {
  const [platform = '', chat = ''] = text.split(':');
  if (!target.test(text)) {
    throw badInput(
      `--report-to takes slack:CHANNEL_ID or telegram:CHAT_ID, such as slack:C024BE91L, not ${JSON.stringify(text)}.`,
    );
  }
  if (!configured.some((name) => name === platform)) throw badInput(`--report-to: the config has no chat.${platform}.`);
  return chatDestination(platform, chat);
}
