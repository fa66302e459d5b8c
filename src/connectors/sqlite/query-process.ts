// better-sqlite3 cannot interrupt a statement, and ending a thread waits for it. So a job's query runs in a process of
// its own, which can be killed.
import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { timedOut } from '../../domain/sql/queries.js';
import { refusedForNow } from '../sql/refused.js';
import type { Cell } from './values.js';

interface Request {
  path: string;
  lockTimeoutMs: number;
  sql: string;
  parameters: Cell[];
}

type Reply = { rows: Cell[][] } | { error: { code: string; message: string } };

/** Answers each message with a page. Its thread ends a query that is still running when this process has died. */
const program = `
  const Sqlite = require(process.argv[1]);
  const watch = 'setInterval(() => process.ppid === ${process.pid} || process.kill(process.pid, "SIGKILL"), 250)';
  new (require('node:worker_threads').Worker)(watch, { eval: true }).unref();
  process.on('SIGINT', () => {});
  let cursor;
  process.on('message', ({ path, lockTimeoutMs, sql, parameters, count }) => {
    try {
      cursor ??= new Sqlite(path, { readonly: true, timeout: lockTimeoutMs })
        .prepare(sql).raw().safeIntegers().iterate(parameters);
      const rows = [];
      for (let step; rows.length < count && !(step = cursor.next()).done; ) rows.push(step.value);
      process.send({ rows });
    } catch ({ code = 'SQLITE_ERROR', message }) {
      process.send({ error: { code, message } });
    }
  });`;

export class QueryProcess {
  private readonly child: ChildProcess;
  private readonly ended: Promise<void>;
  private request: Request | undefined;
  private pending: { resolve(reply: Reply): void; reject(error: unknown): void } | undefined;

  constructor(request: Request) {
    const library = createRequire(import.meta.url).resolve('better-sqlite3');
    this.request = request;
    this.child = spawn(process.execPath, ['--input-type=commonjs', '--eval', program, library], {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
      env: { ...process.env, NODE_OPTIONS: '' },
      windowsHide: true,
    });
    this.child.on('message', (reply: Reply) => this.pending?.resolve(reply));
    this.ended = new Promise<void>((resolve) => this.child.on('exit', resolve).on('error', resolve)).then(() =>
      this.pending?.reject(refusedForNow('The process that ran the query has ended.')),
    );
  }

  /** Empty after the last row. */
  async fetch(count: number, timeoutMs: number): Promise<Cell[][]> {
    const timer = setTimeout(() => this.pending?.reject(timedOut(timeoutMs)), timeoutMs);
    const reply = await new Promise<Reply>((resolve, reject) => {
      this.pending = { resolve, reject };
      this.child.send({ ...this.request, count }, (error) => error && reject(refusedForNow(error.message)));
      this.request = undefined;
    }).finally(() => clearTimeout(timer));
    if ('rows' in reply) return reply.rows;
    throw Object.assign(new Error(reply.error.message), { code: reply.error.code });
  }

  /** Once it has resolved, the file's lock is free. */
  readonly stop = (): Promise<void> => {
    this.child.kill('SIGKILL');
    return this.ended;
  };
}
