import { readFileSync } from 'node:fs';
import { loadConfig } from '../../config/index.js';
import { digestOf } from '../../domain/digest.js';
import { adoptServices, ensureServices, type ListedServices, stopOtherServices } from '../../runtime/embedded/index.js';
import type { Log } from '../../runtime/monitoring/log.js';
import { type RunningServices, startServices } from '../../runtime/services.js';
import { warn } from './output.js';
import { ownCommand } from './own-command.js';

/** The API and the bots in this process, in place of those in the background. */
export async function serveHere(configFile: string, log: Log): Promise<RunningServices> {
  const { stateDirectory } = loadConfig(configFile);
  await stopOtherServices(stateDirectory);
  const { listed, stop } = await startServices({ config: configFile, onNotice: warn, log });
  const giveUp = adoptServices(stateDirectory, listed);
  return { listed, stop: () => stop().finally(giveUp) };
}

/** Starts them unless they run, and anew if the config or its variables have changed. */
export function serveInBackground(configFile: string): Promise<ListedServices> {
  const { file, directory, stateDirectory, variables } = loadConfig(configFile);
  const { version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  // A terminal without the secrets leaves alone a process that has them.
  const set = variables.flatMap((name) => (process.env[name] ? [[`$${name}`, digestOf(file, process.env[name])]] : []));
  const fingerprint = { version, config: digestOf(readFileSync(file, 'utf8')), ...Object.fromEntries(set) };
  return ensureServices({
    stateDirectory,
    fingerprint,
    command: [...ownCommand(file), 'serve', '--background'],
    cwd: directory,
  });
}
