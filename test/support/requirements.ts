import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findCondaProgram, findTemporal } from '../../src/runtime/embedded/programs.js';
import { findChromium, findMariadb, findMysql, findPostgresFolder, findProgram } from './programs.js';

/** A program outside of npm that some tests run. */
export interface Requirement {
  name: string;
  install: string;
  find(): Promise<string> | string | undefined;
  /** Matches the source of a test file that uses it, or of one of the file's helpers. */
  usedBy: RegExp;
  /** The files skip single tests by themselves, with `runIf`. Otherwise they are left out whole. */
  partly?: boolean;
}

export const temporal: Requirement = {
  name: 'Temporal',
  install: '`brew install temporal`, or conda-forge: temporalio-cli',
  find: () => findTemporal({ binary: process.env.HOLDPOINT_TEMPORAL_BINARY, say: console.error }),
  usedBy: /support\/(project|temporal)\.js|\bensureServer\b|\bbuiltCli\b/,
};

export const requirements: Requirement[] = [
  temporal,
  {
    name: 'Mailpit',
    install: '`brew install mailpit`, or conda-forge: mailpit',
    find: () => findCondaProgram('mailpit', 'mailpit', console.error),
    usedBy: /\b(use|start)Mailpit\(/,
  },
  {
    name: 'PostgreSQL',
    install: '`apt install postgresql` or `brew install postgresql`',
    find: findPostgresFolder,
    usedBy: /\b(hasPostgres|dialects|targetKinds)\b|\/databases\.js/,
    partly: true,
  },
  {
    name: 'MariaDB',
    install: '`apt install mariadb-server` or `brew install mariadb`',
    find: findMariadb,
    usedBy: /\b(hasMariadb|flavours)\b|\/databases\.js/,
    partly: true,
  },
  {
    name: 'MySQL',
    install: '`brew install mysql@8.4`, or conda-forge: mysql-server, with mysqld on the PATH',
    find: findMysql,
    usedBy: /\b(hasMysql|flavours)\b|\/databases\.js/,
    partly: true,
  },
  {
    name: 'PgBouncer',
    install: '`apt install pgbouncer` or `brew install pgbouncer`',
    find: () => findProgram('pgbouncer'),
    usedBy: /\bhasPgBouncer\b/,
    partly: true,
  },
  {
    name: 'Dovecot',
    install: '`apt install dovecot-imapd`',
    find: () => findProgram('dovecot'),
    usedBy: /\bhasDovecot\b/,
    partly: true,
  },
  {
    name: 'Chromium',
    install: '`apt install chromium`, or set HOLDPOINT_CHROMIUM to the program',
    find: findChromium,
    usedBy: /\bhasChromium\b/,
    partly: true,
  },
  { name: 'openssl', install: '`apt install openssl`', find: () => findProgram('openssl'), usedBy: /\('openssl'/ },
  { name: 'script', install: '`apt install bsdutils`', find: () => findProgram('script'), usedBy: /\('script'/ },
  { name: 'prlimit', install: '`apt install util-linux`', find: () => findProgram('prlimit'), usedBy: /\('prlimit'/ },
];

/** The file and its helpers. Those of test/support serve every need, so they would say nothing about this file's. */
function sourcesOf(file: string, sources = new Map<string, string>()): Map<string, string> {
  if (sources.has(file) || file.startsWith('test/support/')) return sources;
  const source = readFileSync(file, 'utf8');
  sources.set(file, source);
  for (const [, path] of source.matchAll(/^(?:import|\}).* from '(\.[^']+)\.js';$/gm)) {
    const helper = join(dirname(file), `${path}.ts`);
    if (files.includes(helper)) sourcesOf(helper, sources);
  }
  return sources;
}

const files = readdirSync('test', { recursive: true, encoding: 'utf8' }).map((name) => join('test', name));
const tests = files
  .filter((file) => file.endsWith('.test.ts'))
  .sort()
  .map((file) => ({ file, source: [...sourcesOf(file).values()].join('\n') }));

export function filesUsing({ usedBy }: Requirement): string[] {
  return tests.filter(({ source }) => usedBy.test(source)).map(({ file }) => file);
}

/** Temporal and Mailpit are fetched if they can be. */
export async function missingRequirements(): Promise<Requirement[]> {
  const missing: Requirement[] = [];
  for (const requirement of requirements) {
    if (!(await Promise.resolve(requirement.find()).catch(() => undefined))) missing.push(requirement);
  }
  return missing;
}

export function describeSkipped(missing: Requirement[]): string {
  const parts = missing.map((requirement) => {
    const { name, install, partly } = requirement;
    const files = filesUsing(requirement).map((file) => `    ${file}`);
    const skipped = partly ? 'its tests in these files' : 'these files';
    return [`${name} is missing, so ${skipped} were SKIPPED:`, ...files, `  Install it: ${install}.`].join('\n');
  });
  return parts.join('\n\n');
}
