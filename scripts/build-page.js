import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn } from './files.js';
import { root } from './run.js';

const sources = join(root, 'src/surfaces/web');
const cache = join(root, '.cache/page');
/** "use client" means nothing where all runs in the browser, and timings only show a busy machine. */
const harmless = ['MODULE_LEVEL_DIRECTIVE', 'PLUGIN_TIMINGS'];

/** All that the import boundaries let the page bundle from outside its folder. */
const shared = ['src/domain/words.ts', 'src/domain/report/progress.ts'];

function fingerprint() {
  const own = filesIn(sources).map((file) => join('src/surfaces/web', file));
  const hash = createHash('sha256');
  for (const file of [...own.sort(), ...shared, 'package-lock.json', 'scripts/build-page.js']) {
    hash.update(`${file}\0`).update(readFileSync(join(root, file)));
  }
  return hash.digest('hex').slice(0, 16);
}

async function bundle(outDir) {
  // Under a test runner, React would be bundled in its development form.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({
    configFile: false,
    root: sources,
    base: './',
    logLevel: 'warn',
    build: {
      outDir,
      emptyOutDir: true,
      // The page's security policy allows nothing inline.
      assetsInlineLimit: 0,
      license: { fileName: 'LICENSES.md' },
      rolldownOptions: { onLog: (level, log, show) => harmless.includes(log.code) || show(level, log) },
    },
  });
}

/** Puts the web page in `outDir`/web. It is bundled only if its sources have changed. */
export async function buildPage(outDir) {
  const [page, cached] = [join(outDir, 'web'), join(cache, fingerprint())];
  if (existsSync(cached)) return cpSync(cached, page, { recursive: true });
  await bundle(page);
  // Another build may be at the same point, so the copy appears whole or not at all.
  const copy = `${cached}-${process.pid}`;
  mkdirSync(cache, { recursive: true });
  cpSync(page, copy, { recursive: true });
  try {
    renameSync(copy, cached);
  } catch {
    rmSync(copy, { recursive: true });
  }
}
