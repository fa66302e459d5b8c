import { InvalidArgumentError } from 'commander';
import { defaultActor } from '../../../client.js';
import { type Config, loadConfig } from '../../../config/index.js';
import { isPort, portAdvice } from '../../../config/monitoring.js';
import { badInput } from '../../../domain/errors.js';
import { present } from '../../../domain/report/report.js';
import { ensureServer, type ListedServices, stopEngine } from '../../../runtime/embedded/index.js';
import { pageLink, serveHere, serveInBackground } from '../../../runtime/services.js';
import type { RunningService } from '../../service.js';
import { type Lifetime, type LogFlags, live, passOnLogFlags, withLogOptions } from '../lifetime.js';
import { print, printJson, warn } from '../output.js';
import type { CliCommand, GlobalOptions, Session } from '../session.js';
import { withSession } from '../session.js';

export function addEngineCommands(program: CliCommand): void {
  const config = (): Config => loadConfig(program.globals.config);

  withLogOptions(program.command('up'))
    .description('run the engine, a worker, the API and the bots')
    .option('--detach', 'in the background')
    .action((flags: LogFlags & { detach?: boolean }) => {
      if (flags.detach) return upInBackground(program.globals, flags);
      return live(config(), flags, (life) => upInForeground(program.globals, life));
    });

  program
    .command('down')
    .description('stop all that `up` started; runs go on when they start again')
    .action(async () => {
      const stopped = await stopEngine(config().stateDirectory, undefined, warn);
      const wasUp = Object.values(stopped).includes(true);
      if (program.globals.json) printJson({ stopped });
      else print(wasUp ? 'Stopped. Open runs go on when it starts again.' : 'Nothing was running.');
    });

  withLogOptions(program.command('worker'))
    .description('run one more worker')
    .option('--metrics-port <port>', 'serve Prometheus metrics; default: `metrics.port`', port)
    .action((flags: LogFlags & { metricsPort?: number }) =>
      live(config(), flags, (life) => work(life, flags.metricsPort)),
    );

  withLogOptions(program.command('serve'))
    .description('run only the API and the bots')
    .action((flags: LogFlags) => live(config(), flags, serve));

  program
    .command('page')
    .description('print a new link that signs a browser in to the web page')
    .action(async () => {
      const { config, json, server } = program.globals;
      if (server !== undefined) throw badInput("Open the server's address in a browser, and give your token there.");
      const page = await pageLink(config, await serveInBackground(config), defaultActor());
      if (page === null) throw badInput('The web page is served by the API, which `api.enabled` turns off.');
      if (json) printJson({ page });
      else print(page);
    });
}

function upInBackground(options: GlobalOptions, flags: LogFlags): Promise<void> {
  passOnLogFlags(flags);
  return withSession(options, async (session) => {
    await session.client.up();
    await announce(session, await serveInBackground(session.configFile), `\`${session.holdpoint} down\` stops it.`);
  });
}

async function serve({ config, log, announce, signalled }: Lifetime): Promise<void> {
  const services = await serveHere(config.file, log, warn);
  announce(...serviceLines(services.listed));
  await signalled;
  await services.stop();
}

function serviceLines(services: ListedServices): string[] {
  return services.map(({ name, address, hint }) => `${name}: ${address}${hint ? ` (${hint})` : ''}`);
}

async function announce(
  { client, output, configFile }: Session,
  services: ListedServices,
  howToStop: string,
): Promise<void> {
  const page = await pageLink(configFile, services, defaultActor());
  const temporalUi = client.temporalUrl();
  output({ page, temporalUi, services }, () =>
    present(
      `Holdpoint is up. ${howToStop}`,
      page && `Web page: ${page}`,
      ...serviceLines(services),
      temporalUi && `Temporal UI: ${temporalUi}`,
    ),
  );
}

function port(value: string): number {
  if (!isPort(value)) throw new InvalidArgumentError(`It ${portAdvice}.`);
  return Number(value);
}

async function startMetrics({ config, log }: Lifetime, port?: number): Promise<RunningService | null> {
  const settings = config.metrics(port);
  if (!settings) return null;
  const { Metrics, serveMetrics } = await import('../../../runtime/monitoring/metrics.js');
  const server = await serveMetrics(new Metrics(config.ledger()), settings);
  log.info({ event: 'metrics', url: server.address }, 'Serving metrics');
  return server;
}

async function work(life: Lifetime, metricsPort?: number): Promise<void> {
  const { runWorker } = await import('../local-worker.js');
  const metrics = await startMetrics(life, metricsPort);
  try {
    await runWorker(life, { onReady: () => life.announce('Worker ready.') });
  } finally {
    await metrics?.stop();
  }
}

/** The API outlasts the worker, so that a message is stored until the last write. */
async function upInForeground(options: GlobalOptions, life: Lifetime): Promise<void> {
  const { file, stateDirectory, temporal } = life.config;
  const { runWorker } = await import('../local-worker.js');
  const { address, binary } = temporal();
  // Started here, the server is not announced as running in the background.
  if (address === null) await ensureServer({ stateDirectory, binary, say: warn });
  const started: (Pick<RunningService, 'stop'> | null)[] = [];
  const onReady = async (): Promise<void> => {
    started.push(await startMetrics(life));
    const services = await serveHere(file, life.log, warn);
    started.push(services);
    await withSession(options, async (session) => announce(session, services.listed, 'Ctrl-C stops it.'));
  };
  try {
    await runWorker(life, { adopt: true, onReady });
  } finally {
    await Promise.allSettled(started.map((service) => service?.stop()));
    await stopEngine(stateDirectory);
  }
}
