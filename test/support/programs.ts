import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';

function installedUnder(parent: string, name: RegExp): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((entry) => name.test(entry))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((entry) => join(parent, entry, 'bin'));
}

const folders = [
  ...(process.env.PATH ?? '').split(delimiter),
  '/usr/sbin',
  ...installedUnder('/usr/lib/postgresql', /^\d/),
  ...installedUnder('/opt/homebrew/opt', /^postgresql/),
  ...installedUnder('/usr/local/opt', /^postgresql/),
];

/** `npm run test:quick` finds no program, so it starts no server. */
export function findProgram(...names: string[]): string | undefined {
  if (process.env.HOLDPOINT_QUICK_TESTS) return undefined;
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).find((path) => existsSync(path));
}

export function findPostgresFolder(): string | undefined {
  if (!findProgram('initdb')) return undefined;
  return folders.find((folder) => existsSync(join(folder, 'initdb')) && existsSync(join(folder, 'postgres')));
}

export function findMariadb(): string | undefined {
  return findProgram('mariadb-install-db') && findProgram('mariadbd');
}

/** MariaDB installs a link of the same name. */
export function findMysql(): string | undefined {
  if (!findProgram('mysqld')) return undefined;
  const paths = folders.map((folder) => join(folder, 'mysqld'));
  return paths.find((path) => existsSync(path) && !realpathSync(path).endsWith('mariadbd'));
}

export function findChromium(): string | undefined {
  return process.env.HOLDPOINT_CHROMIUM || findProgram('chromium', 'chromium-browser');
}
