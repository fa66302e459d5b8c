// Builds beside dist/ and then swaps files in one by one, because workers may be running from dist/.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { buildPage } from './build-page.js';
import { bundleCli } from './bundle-cli.js';
import { ensureDependencies } from './dependencies.js';
import { filesIn } from './files.js';
import { root, run } from './run.js';

const dist = join(root, 'dist');

/** Only strips the types, which is many times quicker. It writes no declarations. */
async function transpile(outdir) {
  const { build } = await import('esbuild');
  const entryPoints = filesIn(join(root, 'src'))
    .filter((file) => file.endsWith('.ts') && !file.startsWith(`surfaces${sep}web${sep}`))
    .map((file) => join(root, 'src', file));
  await build({ entryPoints, outdir, outbase: join(root, 'src'), format: 'esm', target: 'node20', logLevel: 'error' });
}

async function compile(outDir) {
  const args = ['node_modules/typescript/bin/tsc', '--outDir', outDir];
  if ((await run(process.execPath, args)) !== 0) throw new Error('TypeScript reported errors.');
}

async function bundleWorkflows(outDir) {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(root, 'src/workflows/index.ts'),
    logger: new DefaultLogger('ERROR'),
  });
  writeFileSync(join(outDir, 'workflow-bundle.js'), code);
}

function publish(staging, quick) {
  const built = new Set(filesIn(staging));
  for (const file of built) {
    const [from, to] = [join(staging, file), join(dist, file)];
    if (existsSync(to) && readFileSync(to).equals(readFileSync(from))) continue;
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
  }
  for (const file of filesIn(dist)) {
    if (!built.has(file) && !(quick && file.endsWith('.d.ts'))) rmSync(join(dist, file), { force: true });
  }
  const { bin } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  for (const file of Object.values(bin)) chmodSync(join(root, file), 0o755);
}

const { quick } = parseArgs({ options: { quick: { type: 'boolean' } } }).values;
await ensureDependencies();
mkdirSync(join(root, '.cache'), { recursive: true });
const staging = mkdtempSync(join(root, '.cache/build-'));
try {
  const steps = await Promise.allSettled([
    (quick ? transpile : compile)(staging),
    bundleWorkflows(staging),
    buildPage(staging),
  ]);
  const failure = steps.find((step) => step.status === 'rejected');
  if (failure) throw failure.reason;
  await bundleCli(staging);
  publish(staging, quick);
} catch (error) {
  console.error(`The build failed: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(staging, { recursive: true, force: true });
}
