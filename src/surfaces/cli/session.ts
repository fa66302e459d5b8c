import { Command } from 'commander';
import type { Client, RunView } from '../../client.js';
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
  /** Prints the value as JSON, or else its lines. */
  output<T>(value: T, lines: (value: T) => string[]): void;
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

export class CliCommand extends Command {
  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  get globals(): GlobalOptions {
    return this.optsWithGlobals();
  }

  /** Like `action`, with a session in front of the arguments and flags. */
  inSession<Args extends unknown[]>(work: (session: Session, ...args: Args) => Promise<void>): this {
    return this.action((...args) => withSession(this.globals, (session) => work(session, ...(args as Args))));
  }
}

export async function withSession(options: GlobalOptions, work: (session: Session) => Promise<void>): Promise<void> {
  const { config: configFile, server, token, json = false } = options;
  const client = await connect({ config: configFile, server, token, onNotice: warn });
  const holdpoint = commandPrefix(configFile, server);
  const output: Session['output'] = (value, lines) => (json ? printJson(value) : print(...lines(value)));
  const show = (view: RunView): void => output(withHints(view), () => reportLines(view, holdpoint));
  const [interactive, remote] = [isInteractive(json), server !== undefined];
  try {
    await work({ client, json, interactive, configFile, remote, holdpoint, output, show });
  } finally {
    await client.close();
  }
}
