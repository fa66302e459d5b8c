import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import type { TestProject } from 'vitest/node';
import { startTemporal } from './temporal.js';

declare module 'vitest' {
  interface ProvidedContext {
    temporalAddress: string;
    /** The folder with the compiled `childScripts`. */
    childScripts: string;
  }
}

/** What tests run in processes of their own. Compiling them there would take each process several seconds. */
const childScripts = ['test/support/project-worker-main.ts', 'test/support/project-hold.ts'];

const keepModuleUrls: Plugin = {
  name: 'keep-module-urls',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))),
      loader: 'ts',
    }));
  },
};

/** Vitest's global set-up: one server for the whole run, so tests need their own task queues and workflow ids. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  // Inside the repository, where the scripts find their packages.
  mkdirSync('.cache', { recursive: true });
  const outdir = mkdtempSync(join(resolve('.cache'), 'test-scripts-'));
  await build({
    entryPoints: childScripts,
    outdir,
    bundle: true,
    splitting: true,
    keepNames: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    plugins: [keepModuleUrls],
  });
  const temporal = await startTemporal();
  project.provide('childScripts', outdir);
  project.provide('temporalAddress', temporal.address);
  return async () => {
    await temporal.stop();
    rmSync(outdir, { recursive: true });
  };
}
