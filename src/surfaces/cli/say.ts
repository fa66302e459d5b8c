import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { Option } from 'commander';
import type { MessageOptions } from '../../client.js';
import { ownCommand } from '../../config/installation.js';
import type { Why } from '../../domain/run/run.js';
import type { Session } from './session.js';

export interface SayFlags {
  why?: Why;
  signalFor?: string;
}

export function signalOption(): Option {
  return new Option('--signal-for <messageId>').hideHelp();
}

/**
 * Storing the message is what stops the run. Temporal's client takes longer to load than all the rest, so a child that
 * outlives us sends the signal. If that fails, the next `wait`, `status` or worker wakes the run.
 */
export async function sayQuickly(
  { remote, configFile }: Session,
  { command, id, text, why, signalFor }: SayFlags & { command: string[]; id: string; text: string },
  say: (options: MessageOptions) => Promise<void>,
): Promise<void> {
  if (remote) return say({ why });
  if (signalFor !== undefined) return say({ messageId: signalFor });
  const messageId = randomUUID();
  await say({ messageId, why, storeOnly: true });
  const [node, ...args] = ownCommand(configFile);
  spawn(node, [...args, ...command, '--signal-for', messageId, '--', id, text], { detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}
