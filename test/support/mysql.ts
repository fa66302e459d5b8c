import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { createConnection } from 'mysql2/promise';
import { findMariadb, findMysql, findProgram } from './programs.js';
import { freePorts, supervise } from './server-process.js';

export type Flavour = 'MariaDB' | 'MySQL';

const programs = { MariaDB: findMariadb(), MySQL: findMysql() };
export const hasMariadb = programs.MariaDB !== undefined;
export const hasMysql = programs.MySQL !== undefined;
/** Those that are installed. */
export const flavours = (['MariaDB', 'MySQL'] as const).filter((flavour) => programs[flavour]);

const small = ['--innodb-buffer-pool-size=32M', '--innodb-use-native-aio=0', '--innodb-doublewrite=0'];
const storage = {
  MariaDB: [...small, '--innodb-log-file-size=8M'],
  MySQL: [...small, '--innodb-redo-log-capacity=8M', '--skip-log-bin', '--mysqlx=off'],
};

const recursion = { MariaDB: 'max-recursive-iterations', MySQL: 'cte-max-recursion-depth' };

/** Making a data folder takes seconds, so each server starts from a copy of one that is kept. */
async function emptyData(flavour: Flavour, program: string): Promise<string> {
  const build = createHash('sha256').update(`${program} ${statSync(program).mtimeMs} ${storage[flavour]}`);
  const kept = resolve('.cache', `${flavour}-${build.digest('hex').slice(0, 12)}`);
  if (existsSync(kept)) return kept;
  mkdirSync('.cache', { recursive: true });
  const folder = mkdtempSync(`${kept}-`);
  const [maker = '', ...flags] =
    flavour === 'MySQL'
      ? [program, '--initialize-insecure']
      : [findProgram('mariadb-install-db'), '--auth-root-authentication-method=normal', '--skip-test-db'];
  try {
    await promisify(execFile)(maker, [...commonFlags(flavour, folder), ...flags]);
    renameSync(folder, kept);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    // Another process may have been first.
    if (!existsSync(kept)) throw error;
  }
  return kept;
}

function commonFlags(flavour: Flavour, data: string) {
  return ['--no-defaults', `--datadir=${data}`, `--user=${userInfo().username}`, ...storage[flavour]];
}

/** A throwaway server. Its time zone is far from UTC and has summer time, to expose code that depends on either. */
export async function startMysql(flavour: Flavour, more: string[] = []) {
  const program = programs[flavour];
  if (!program) throw new Error(`${flavour} is not installed.`);
  const data = await emptyData(flavour, program);
  const folder = mkdtempSync(join(tmpdir(), 'holdpoint-mysql-'));
  cpSync(data, join(folder, 'data'), { recursive: true });
  const [port] = await freePorts(1);
  const socket = join(folder, 'socket');
  const flags = [
    ...commonFlags(flavour, join(folder, 'data')),
    ...[`--port=${port}`, '--bind-address=127.0.0.1', `--socket=${socket}`, `--tmpdir=${folder}`],
    ...['--performance-schema=off', '--innodb-flush-log-at-trx-commit=0', '--innodb-file-per-table=0'],
    ...['--character-set-server=utf8mb4', `--${recursion[flavour]}=10000`, ...more],
  ];
  const env = { PATH: process.env.PATH, TZ: 'NST3:30NDT,M3.2.0,M11.1.0' };
  const server = supervise([program, ...flags], folder, 'KILL', { env });
  const urlOf = (database: string) => `mysql://root@127.0.0.1:${port}/${database}`;
  const run = async (sql: string) => {
    const client = await createConnection(urlOf(''));
    await client.query(sql).finally(() => client.end());
    return true;
  };
  await server.until(() => run('select 1'));
  let databases = 0;
  return {
    socket,
    folder,
    async createDatabase() {
      const name = `test_${++databases}`;
      await run(`create database ${name}`);
      return urlOf(name);
    },
    stop: () => server.stop(),
  };
}

/** One server of each flavour for all test files of a process. They end with the process. */
const shared: Partial<Record<Flavour, ReturnType<typeof startMysql>>> = {};

export function sharedMysql(flavour: Flavour) {
  shared[flavour] ??= startMysql(flavour);
  return shared[flavour];
}

/** The URL of a new, empty database. Logins and global settings are the server's, and stay. */
export async function createMysqlDatabase(flavour: Flavour): Promise<string> {
  return (await sharedMysql(flavour)).createDatabase();
}

/** An independent session with the server's own settings. `query` takes several statements, and loses no digit. */
export async function connectMysql(url: string) {
  const exact = { dateStrings: true, supportBigNumbers: true, jsonStrings: true };
  const client = await createConnection({ uri: url, multipleStatements: true, charset: 'utf8mb4', ...exact });
  return {
    query: async <T = Record<string, string | number | null>>(sql: string) => (await client.query(sql))[0] as T[],
    end: () => client.end(),
  };
}
