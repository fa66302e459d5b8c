import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Client, RunView } from '../../client.js';
import { badInput } from '../../domain/errors.js';
import type { Why } from '../../domain/run/run.js';
import { connect } from '../../runtime/connect.js';
import { withHints } from './hints.js';
import { print, printJson, warn } from './output.js';
import { commandPrefix, reportLines } from './render.js';

export interface Session {
  client: Client;
  json: boolean;
  /** A person is at a terminal, so a command may ask. */
  interactive: boolean;
  configFile: string;
  /** The client is a server's. */
  remote: boolean;
  /** How a command line for this project begins. */
  holdpoint: string;
  show(view: RunView): void;
}

export interface GlobalOptions {
  config: string;
  json?: boolean;
  server?: string;
  token?: string;
}

export function isInteractive(json: boolean | undefined): boolean {
  return !json && Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

export async function inSession(command: Command, work: (session: Session) => Promise<void>): Promise<void> {
  const { config, server, token, json = false } = command.optsWithGlobals<GlobalOptions>();
  const client = await connect({ config, server, token, onNotice: warn });
  const holdpoint = commandPrefix(config, server);
  const show = (view: RunView): void => (json ? printJson(withHints(view)) : print(...reportLines(view, holdpoint)));
  try {
    await work({
      client,
      json,
      interactive: isInteractive(json),
      configFile: config,
      remote: server !== undefined,
      holdpoint,
      show,
    });
  } finally {
    await client.close();
  }
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Without this, a flag given twice would silently lose its first value. */
export function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('Give it once; join conditions with `and` or `or`.');
  return value;
}

export function nonNegative(value: string): number {
  if (!/^\d+(\.\d+)?$/.test(value)) throw new InvalidArgumentError('Give a number.');
  return Number(value);
}

export function assignments(flag: string, pairs: readonly string[] = []): [string, string][] {
  return pairs.map((pair) => {
    const equals = pair.indexOf('=');
    if (equals < 1) throw badInput(`${flag} takes NAME=VALUE, not ${JSON.stringify(pair)}.`);
    return [pair.slice(0, equals).trim(), pair.slice(equals + 1)];
  });
}

export function whyOption(): Option {
  return new Option('--why <reason>', 'for `stats`: started-wrong or changed-mind').argParser((value): Why => {
    const why = value.replaceAll('-', '_');
    if (why === 'started_wrong' || why === 'changed_mind') return why;
    throw new InvalidArgumentError('Give started-wrong or changed-mind.');
  });
}
