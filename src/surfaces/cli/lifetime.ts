import { constants } from 'node:os';
import { type Command, Option } from 'commander';
import type { Config } from '../../config/index.js';
import { type LogSettings, logFormats, logLevels } from '../../config/monitoring.js';
import { type Log, openLog } from '../../runtime/monitoring/log.js';
import { printable } from '../present/text.js';
import { print, sendComplaintsTo, writeAside } from './output.js';

export interface LogFlags {
  logLevel?: LogSettings['level'];
  logFormat?: LogSettings['format'];
  /** All output goes to a log file. */
  background?: boolean;
}

/** What a process has that runs until it is told to stop. */
export interface Lifetime {
  config: Config;
  log: Log;
  /** Resolves at the first signal. */
  signalled: Promise<void>;
  /** Prints for whoever started the process, at any log level. */
  announce(...lines: string[]): void;
}

/** `npx` and its like pass on a Ctrl-C that the terminal has delivered already. */
const echoWithinMs = 100;

export function withLogOptions(command: Command): Command {
  return command
    .addOption(new Option('--log-level <level>', 'default: info').choices(logLevels).env('HOLDPOINT_LOG_LEVEL'))
    .addOption(
      new Option('--log-format <format>', 'default: text at a terminal, else json')
        .choices(logFormats)
        .env('HOLDPOINT_LOG_FORMAT'),
    )
    .addOption(new Option('--background').hideHelp());
}

/** For the processes that this one starts in the background. */
export function passOnLogFlags({ logLevel, logFormat }: LogFlags): void {
  if (logLevel) process.env.HOLDPOINT_LOG_LEVEL = logLevel;
  if (logFormat) process.env.HOLDPOINT_LOG_FORMAT = logFormat;
}

/** Takes over this process's signals and standard error while `work` runs. */
export async function live(config: Config, flags: LogFlags, work: (life: Lifetime) => Promise<void>): Promise<void> {
  const format = flags.logFormat ?? config.log.format ?? (process.stderr.isTTY ? 'text' : 'json');
  const write = format === 'json' ? (line: string) => process.stderr.write(`${printable(line)}\n`) : writeAside;
  const log = await openLog({ level: flags.logLevel ?? config.log.level, format }, write);
  // Neither a closed terminal nor a log on a full disk may end a process that has a mail in flight.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error').on('error', () => {});
  if (format === 'json') logAllTrouble(log);
  const always = log.child({ event: 'ready' }, { level: 'info' });
  const announce = flags.background ? (...lines: string[]) => always.info(lines.join('; ')) : print;
  log.info({ event: 'starting' }, 'Starting');
  await work({ config, log, signalled: firstSignal(log), announce });
  log.info({ event: 'stopped' }, 'Stopped');
}

function logAllTrouble(log: Log): void {
  sendComplaintsTo((level, text) => log[level]({ event: 'notice' }, text));
  process.removeAllListeners('warning').on('warning', ({ message }) => log.warn({ event: 'notice' }, message));
  process.on('uncaughtException', (error) => {
    log.error({ event: 'crashed' }, `Holdpoint has a fault: ${error?.stack ?? error}`);
    process.exit(1);
  });
}

function firstSignal(log: Log): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const heed = (signal: NodeJS.Signals): void => {
      if (firstAt === undefined) {
        firstAt = performance.now();
        log.info({ event: 'stopping', signal }, 'Finishing the work in hand. A second signal ends it at once');
        resolve();
      } else if (signal !== 'SIGHUP' && performance.now() - firstAt > echoWithinMs) {
        log.warn({ event: 'cut_short', signal }, 'Ending at once');
        process.exit(128 + constants.signals[signal]);
      }
    };
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, heed);
  });
}
