import { Option } from 'commander';
import type { Destination } from '../../client.js';
import type { ChatPlatform } from '../../config/chat.js';
import { loadConfig } from '../../config/index.js';
import { chatDestination } from '../../domain/delivery.js';
import { badInput } from '../../domain/errors.js';
import { collect, type Session } from './session.js';

export function reportToOption(): Option {
  return new Option('--report-to <chat>', 'report to slack:CHANNEL_ID or telegram:CHAT_ID').argParser(collect);
}

export function destinationsOf({ configFile, remote }: Session, targets: string[] = []): Destination[] {
  if (targets.length === 0) return [];
  if (remote) throw badInput('--report-to works only on the server itself, not with --server.');
  const { platforms } = loadConfig(configFile).chat;
  return targets.map((target) => readDestination(target, platforms));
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
