import { readFileSync } from 'node:fs';
import { type ConnectOptions, connect } from '../client.js';
import type { ChatPlatform } from '../config/chat.js';
import { loadConfig, watchConfig } from '../config/index.js';
import { ownCommand, version } from '../config/installation.js';
import { digestOf } from '../domain/digest.js';
import { isBadInput } from '../domain/errors.js';
import type { RunningService, ServiceSetup, StartService } from '../surfaces/service.js';
import { adoptServices, ensureServices, type ListedServices, stopOtherServices } from './embedded/services.js';
import type { Log } from './monitoring/log.js';

// The CLI starts these two, and must not load them for any other command.
export const loadMcp = () => import('../surfaces/mcp/server.js');
export const loadTerminalChat = () => import('../surfaces/chat/terminal.js');

/** What `holdpoint up` serves beside the worker, by name. Import each inside its function. */
const services: Record<string, StartService> = {
  API: async (setup) =>
    (await import('../surfaces/api/server.js')).startApi({
      ...setup,
      answerMcp: async (...request) => (await loadMcp()).answerMcp(...request),
    }),
  Slack: bot('slack'),
  Telegram: bot('telegram'),
};

function bot(platform: ChatPlatform): StartService {
  return async (setup) =>
    setup.config().chat.platforms.includes(platform)
      ? (await import('../surfaces/chat/service.js')).startBot(platform, setup)
      : null;
}

export interface RunningServices {
  listed: ListedServices;
  stop(): Promise<void>;
}

/** Starts every configured service in this process, or none if one fails. */
export async function startServices(
  options: Omit<ConnectOptions, 'actor'> & Pick<ServiceSetup, 'log'> = {},
): Promise<RunningServices> {
  const notify = options.onNotice ?? ((notice: string) => console.error(notice));
  const client = await connect(options);
  const setup = { config: watchConfig(options.config), client, notify, log: options.log };
  const running: (RunningService & { name: string })[] = [];
  const stop = async (): Promise<void> => {
    await Promise.allSettled(running.map((service) => service.stop()));
    await client.close();
  };
  try {
    for (const [name, start] of Object.entries(services)) {
      const service = await start(setup);
      if (service) running.push({ name, address: service.address, hint: service.hint, stop: () => service.stop() });
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { listed: running.map(({ name, address, hint }) => ({ name, address, hint })), stop };
}

/** The API and the bots in this process, in place of those in the background. */
export async function serveHere(
  configFile: string,
  log: Log,
  onNotice: (notice: string) => void,
): Promise<RunningServices> {
  const { stateDirectory } = loadConfig(configFile);
  await stopOtherServices(stateDirectory);
  const { listed, stop } = await startServices({ config: configFile, onNotice, log });
  const giveUp = adoptServices(stateDirectory, listed);
  return { listed, stop: () => stop().finally(giveUp) };
}

/** Starts them unless they run, and anew if the config or its variables have changed. */
export function serveInBackground(configFile: string): Promise<ListedServices> {
  const { file, directory, stateDirectory, variables } = loadConfig(configFile);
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

/** A link to the web page that signs a browser in, if a token is the actor's. Null if the API is not among the services. */
export async function pageLink(
  configFile: string,
  services: ListedServices,
  actor: string,
  route = '',
): Promise<string | null> {
  const address = services.find(({ name }) => name === 'API')?.address;
  if (address === undefined) return null;
  const { settingsOf, signInCode, tokenFor } = await import('../surfaces/api/access.js');
  const linkAt = (base: string): string => `${base}/#/${route}`;
  try {
    const { tokens, publicUrl } = settingsOf(loadConfig(configFile));
    const token = tokenFor(actor, tokens);
    return `${linkAt(publicUrl ?? address)}${token === undefined ? '' : `?code=${signInCode(token)}`}`;
  } catch (error) {
    // This terminal lacks the variables that hold the tokens, so the page will ask for one.
    if (isBadInput(error)) return linkAt(address);
    throw error;
  }
}
