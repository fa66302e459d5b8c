import { Option } from 'commander';
import type { Destination } from '../../client.js';
import { loadConfig } from '../../config/index.js';
import { badInput } from '../../domain/errors.js';
import { readDestination } from '../chat/destination.js';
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
