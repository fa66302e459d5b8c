import { type Command, InvalidArgumentError } from 'commander';
import { defaultActor } from '../../../client.js';
import { type Config, loadConfig } from '../../../config/index.js';
import { isPort, portAdvice } from '../../../config/monitoring.js';
import { badInput } from '../../../domain/errors.js';
import { ensureServer, type ListedServices, stopEngine } from '../../../runtime/embedded/index.js';
import { pageLink, serveHere, serveInBackground } from '../../../runtime/services.js';
import type { RunningService } from '../../service.js';
import { type Lifetime, type LogFlags, live, passOnLogFlags, withLogOptions } from '../lifetime.js';
import { print, printJson, warn } from '../output.js';
import { type GlobalOptions, inSession, type Session } from '../session.js';

export function addEngineCommands(program: Command): void {
  withLogOptions(program.command('up'))
    .description('run the engine, a worker, the API and the bots')
    .option('--detach', 'in the background')
    .action((flags: LogFlags & { detach?: boolean }, command: Command) => {
      if (flags.detach) return upInBackground(command, flags);
      const config = configOf(command);
      return live(config, flags, (life) => upInForeground(command, config, life));
    });

  program
    .command('down')
    .description('stop all that `up` started; runs go on when they start again')
    .action(async (_: unknown, command: Command) => {
      const { config, json } = command.optsWithGlobals<GlobalOptions>();
      const stopped = await stopEngine(loadConfig(config).stateDirectory, undefined, warn);
      if (json) printJson({ stopped });
      else
        print(
          Object.values(stopped).includes(true)
            ? 'Stopped. Open runs go on when it starts again.'
            : 'Nothing was running.',
        );
    });

  withLogOptions(program.command('worker'))
    .description('run one more worker')
    .option('--metrics-port <port>', 'serve Prometheus metrics; default: `metrics.port`', port)
    .action((flags: LogFlags & { metricsPort?: number }, command: Command) => {
      const config = configOf(command);
      return live(config, flags, (life) => work(config, life, flags.metricsPort));
    });

  withLogOptions(program.command('serve'))
    .description('run only the API and the bots')
    .action((flags: LogFlags, command: Command) => {
      const config = configOf(command);
      return live(config, flags, async ({ log, announce, signalled }) => {
        const services = await serveHere(config.file, log, warn);
        announce(...serviceLines(services.listed));
        await signalled;
        await services.stop();
      });
    });

  program
    .command('page')
    .description('print a new link that signs a browser in to the web page')
    .action(async (_: unknown, command: Command) => {
      const { config, json, server } = command.optsWithGlobals<GlobalOptions>();
      if (server !== undefined) throw badInput("Open the server's address in a browser, and give your token there.");
      const page = await pageLink(config, await serveInBackground(config), defaultActor());
      if (page === null) throw badInput('The web page is served by the API, which `api.enabled` turns off.');
      if (json) printJson({ page });
      else print(page);
    });
}

function upInBackground(command: Command, flags: LogFlags): Promise<void> {
  passOnLogFlags(flags);
  return inSession(command, async (session) => {
    await session.client.up();
    await announce(session, await serveInBackground(session.configFile), `\`${session.holdpoint} down\` stops it.`);
  });
}

function serviceLines(services: ListedServices): string[] {
  return services.map(({ name, address, hint }) => `${name}: ${address}${hint ? ` (${hint})` : ''}`);
}

async function announce(
  { client, json, configFile }: Session,
  services: ListedServices,
  howToStop: string,
): Promise<void> {
  const page = await pageLink(configFile, services, defaultActor());
  const temporalUi = client.temporalUrl();
  if (json) printJson({ page, temporalUi, services });
  else
    print(
      `Holdpoint is up. ${howToStop}`,
      ...(page ? [`Web page: ${page}`] : []),
      ...serviceLines(services),
      ...(temporalUi ? [`Temporal UI: ${temporalUi}`] : []),
    );
}

function configOf(command: Command): Config {
  return loadConfig(command.optsWithGlobals<GlobalOptions>().config);
}

function port(value: string): number {
  if (!isPort(value)) throw new InvalidArgumentError(`It ${portAdvice}.`);
  return Number(value);
}

async function startMetrics(config: Config, { log }: Lifetime, port?: number): Promise<RunningService | null> {
  const settings = config.metrics(port);
  if (!settings) return null;
  const { Metrics } = await import('../../../runtime/monitoring/metrics.js');
  const { serveMetrics } = await import('../../../runtime/monitoring/metrics-server.js');
  const server = await serveMetrics(new Metrics(config.ledger()), settings);
  log.info({ event: 'metrics', url: server.address }, 'Serving metrics');
  return server;
}

async function work(config: Config, life: Lifetime, metricsPort?: number): Promise<void> {
  const { runWorker } = await import('../local-worker.js');
  const metrics = await startMetrics(config, life, metricsPort);
  try {
    await runWorker(config, life, { onReady: () => life.announce('Worker ready.') });
  } finally {
    await metrics?.stop();
  }
}

/** The API outlasts the worker, so that a message is stored until the last write. */
async function upInForeground(command: Command, config: Config, life: Lifetime): Promise<void> {
  const { stateDirectory, temporal } = config;
  const { runWorker } = await import('../local-worker.js');
  const { address, binary } = temporal();
  // Started here, the server is not announced as running in the background.
  if (address === null) await ensureServer({ stateDirectory, binary, say: warn });
  const started: (Pick<RunningService, 'stop'> | null)[] = [];
  const onReady = async (): Promise<void> => {
    started.push(await startMetrics(config, life));
    const services = await serveHere(config.file, life.log, warn);
    started.push(services);
    await inSession(command, async (session) => announce(session, services.listed, 'Ctrl-C stops it.'));
  };
  try {
    await runWorker(config, life, { adopt: true, onReady });
  } finally {
    await Promise.allSettled(started.map((service) => service?.stop()));
    await stopEngine(stateDirectory);
  }
}
