import { type ConnectOptions, connect } from '../client.js';
import type { ChatPlatform } from '../config/chat.js';
import { watchConfig } from '../config/index.js';
import type { RunningService, ServiceSetup, StartService } from '../surfaces/service.js';

/** What `holdpoint up` serves beside the worker, by name. Import each inside its function. */
const services: Record<string, StartService> = {
  API: async (setup) => (await import('../surfaces/api/server.js')).startApi(setup),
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
  listed: { name: string; address: string; hint?: string }[];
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
