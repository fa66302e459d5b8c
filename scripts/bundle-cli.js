// Node takes longer to load the CLI's several hundred modules than `say` may take in all, so they become one file.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './run.js';

/** What every command loads. The other packages stay outside, and load when a command needs them. */
const inlined = [
  '@noble/hashes',
  'async-mutex',
  'commander',
  'csv-stringify',
  'fastest-levenshtein',
  'get-port',
  'kysely',
  'yaml',
  'zod',
];

/** As CommonJS, an outside package loads when its importer does. A cached script cannot `import()` by itself. */
function asFunction(code) {
  const body = code.replace(/^#!.*/, '').replace(/(?<![\w$.])import\(/g, 'importModule(');
  // The loader reads it as Latin-1, which is quickest. Only regular expressions hold other characters.
  const ascii = body.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const hash = createHash('sha256').update(ascii).digest('hex').slice(0, 16);
  return `(function (require, bundleUrl, importModule) {'use strict';${ascii}\n})//${hash}`;
}

/** Gives each module the `import.meta.url` that it has unbundled in dist/. */
const keepModuleUrls = {
  name: 'keep-module-urls',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const url = `new URL(${JSON.stringify(relative(join(root, 'src/cli'), path))}, bundleUrl).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url), loader: 'ts' };
    });
  },
};

/** A quarter of zod is its messages in other languages, which the CLI never turns on. */
const englishOnly = {
  name: 'english-only',
  setup(build) {
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

function licenceOf(name) {
  const directory = join(root, 'node_modules', name);
  const file = readdirSync(directory).find((candidate) => /^licen[cs]e/i.test(candidate));
  return `${name}\n\n${readFileSync(join(directory, file), 'utf8').trim()}\n`;
}

/** Writes the bundle, and its loader as `outDir`/cli/main.js. */
export async function bundleCli(outDir) {
  const { build } = await import('esbuild');
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['src/surfaces/cli/main.ts'],
    write: false,
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    external: Object.keys(dependencies).filter((name) => !inlined.includes(name)),
    plugins: [keepModuleUrls, englishOnly],
    // Reading the file is much of a command's time. Names stay, and lines stay short, for the sake of stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'none',
    logLevel: 'warning',
  });
  mkdirSync(join(outDir, 'cli'), { recursive: true });
  const loader = join(outDir, 'cli/main.js');
  writeFileSync(join(outDir, 'cli/program.cjs'), asFunction(outputFiles[0].text));
  copyFileSync(join(root, 'scripts/cli-loader.js'), loader);
  const env = { ...process.env, HOLDPOINT_CACHE_CLI_FOR: pathToFileURL(join(root, 'dist/cli/main.js')).href };
  execFileSync(process.execPath, [loader, '--version'], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  writeFileSync(join(outDir, 'cli/LICENSES.txt'), inlined.map(licenceOf).join('\n\n'));
}
