import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { ownCommand } from '../src/config/installation.js';
import { type Client, connect, type JobInput } from '../src/index.js';
import { engineStatus } from '../src/runtime/embedded/index.js';
import { createScratchProject } from '../src/surfaces/cli/demo/scratch-project.js';
import type { Contestant } from './measure.js';

export interface Project {
  directory: string;
  client: Client;
  /** Of its embedded Temporal server. */
  address: string;
  workerPid: number;
  /** Runs the built CLI in a new process, and gives what it printed. */
  cli(...args: string[]): Promise<string>;
}

/** A temporary project with an engine of its own. */
export async function withProject<T>(config: object, use: (project: Project) => Promise<T>): Promise<T> {
  const { directory, configFile, remove } = createScratchProject();
  writeFileSync(configFile, stringify(config));
  const client = await connect({ config: configFile, onNotice: () => {} });
  const [node, ...own] = ownCommand(configFile);
  const cli = async (...args: string[]) => (await promisify(execFile)(node, [...own, ...args])).stdout;
  try {
    await client.up();
    const { server, worker } = engineStatus(join(directory, '.holdpoint'));
    if (!server || !worker) throw new Error('The embedded engine has stopped.');
    return await use({ directory, client, address: server.address, workerPid: worker.pid, cli });
  } finally {
    await client.close();
    await remove();
  }
}

export async function waitUntilClean(client: Client, id: string): Promise<void> {
  const view = await client.wait(id);
  if (!view.clean) throw new Error(view.report.headline);
}

/** Times a run from its approval, or from its start so that freezing counts too. */
export function holdpoint(
  client: Client,
  items: number,
  jobOf: (count: number) => JobInput,
  from: 'approval' | 'start' = 'approval',
): Contestant {
  const prepare: Contestant['prepare'] = async (count) => {
    const previewed = from === 'approval' ? await client.run(jobOf(count)) : null;
    return async () => {
      const { id, awaiting } = previewed ?? (await client.run(jobOf(count)));
      await client.approve(id, { digest: awaiting?.digest ?? '' });
      await waitUntilClean(client, id);
    };
  };
  return { items, prepare };
}

/** Only Linux tells. */
export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
