import { writeFileSync } from 'node:fs';
import { type Client, connect, type PlanView, type RunView } from '../../../client.js';
import { loadConfig } from '../../../config/index.js';
import { HoldpointError } from '../../../domain/errors.js';
import type { Why } from '../../../domain/run/run.js';
import { ensureServer, type ListedServices } from '../../../runtime/embedded/index.js';
import { pageLink, startServices } from '../../../runtime/services.js';
import { print, warn } from '../output.js';
import { bodyLines, menuLines } from '../render.js';
import { isInteractive } from '../session.js';
import { readLine } from '../terminal.js';
import { createScratchProject } from './scratch-project.js';

export interface Scene {
  name: string;
  summary: string;
  /** Returns its run or plan as it ended. */
  play(stage: Stage): Promise<RunView | PlanView>;
}

export interface Stage {
  /** An empty folder for the scene's files. It is removed afterwards. */
  directory: string;
  /** A person plays the operator. Otherwise the scene does. */
  interactive: boolean;
  /** Starts Temporal and a worker for a holdpoint.yaml with this text. Call it once. A background worker can be killed. */
  open(config: string, options?: { backgroundWorker?: boolean }): Promise<Client>;
  /** A paragraph in the demo's own voice. */
  narrate(...lines: string[]): void;
  /** A paragraph of what Holdpoint or the target shows. */
  show(...lines: string[]): void;
}

export async function withStage(json: boolean, play: Scene['play']): Promise<RunView | PlanView> {
  // The demo stays off any real server that this shell points at, and its ledger is meant to be thrown away.
  delete process.env.TEMPORAL_ADDRESS;
  delete process.env.CI;
  const { directory, configFile, remove } = createScratchProject();
  const closers = [remove];
  const interactive = isInteractive(json);
  const show = (...lines: string[]): void => (json ? warn(['', ...lines].join('\n')) : print('', ...lines));
  const narrate = (...lines: string[]): void => show(...lines.map((line) => `# ${line}`.trimEnd()));

  let client: Client | undefined;
  let served: ListedServices = [];
  const open = async (text: string, { backgroundWorker = false } = {}): Promise<Client> => {
    // The usual port stays free for a real project.
    writeFileSync(configFile, `${text.trimEnd()}\napi: { port: 0 }\n`);
    const { stateDirectory, temporal } = loadConfig(configFile);
    const { uiUrl } = await ensureServer({ stateDirectory, binary: temporal().binary, say: warn });
    const api = await startServices({ config: configFile, onNotice: warn });
    closers.unshift(api.stop);
    served = api.listed;
    narrate(
      `The web page, while this demo runs: ${await pageLink(configFile, served, 'You')}`,
      `Temporal's UI: ${uiUrl}`,
    );
    if (!backgroundWorker) {
      const { startQuietWorker } = await import('../local-worker.js');
      closers.unshift((await startQuietWorker({ config: configFile, adopt: true })).stop);
    }
    client = await connect({ config: configFile, actor: 'You', onNotice: warn });
    closers.unshift(client.close);
    return client;
  };

  try {
    const view = await play({ directory, interactive, open, narrate, show });
    if (interactive) {
      const route = `${'steps' in view ? 'plans' : 'runs'}/${view.id}`;
      narrate('See it on the web page:', `${await pageLink(configFile, served, 'You', route)}`);
      narrate('Every step of this is in the Temporal UI:', `${client?.temporalUrl(view.id)}`);
      await readLine('Press Enter to end the demo. ');
    }
    narrate("The demo's files and its Temporal server go now.", '`holdpoint init` starts a project of your own.');
    return view;
  } finally {
    await closeAll(closers);
  }
}

async function closeAll([first, ...rest]: (() => Promise<void>)[]): Promise<void> {
  await first?.().finally(() => closeAll(rest));
}

/** Plays the operator: shows the report as a terminal would, and takes its first choice. */
export async function chooseFirst(stage: Stage, client: Client, view: RunView, why?: Why): Promise<RunView> {
  stage.show(...bodyLines(view), '', ...menuLines(view));
  const [choice] = view.report.choices;
  if (!choice || view.state === 'blocked') throw new HoldpointError('refused', 'The demo cannot go on from here.');
  stage.narrate(`You choose 1: ${choice.label}.`);
  return client.decide(choice.command, { why });
}
