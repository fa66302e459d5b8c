import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import mysql, { type Connection, type ConnectionOptions, type ResultSetHeader } from 'mysql2';
import { timeoutError } from '../refusals.js';
import { toRefused } from './refusals.js';
import type { Address } from './url.js';

export type Cells = (Buffer | null)[];

const [pageRows, pageBytes] = [2000, 2_000_000];
const connectTimeoutMs = 10_000;
/** How much longer than the statement time-out we wait for a server that has gone silent. */
const silenceMarginMs = 5000;

/** One connection. It gives each value as the bytes that the server sent, as the library's parsers round numbers and times. */
export class Link {
  /** Why the connection can no longer be used. */
  loss: unknown;
  version = '';
  private readonly waiting = new Set<(error: unknown) => void>();

  private constructor(
    readonly connection: Connection,
    private readonly statementTimeoutMs: number,
  ) {
    connection.on('error', (error) => this.drop(error));
  }

  static async open({ tls, ...address }: Address, statementTimeoutMs: number): Promise<Link> {
    const connection = mysql.createConnection({
      ...address,
      ssl: await tlsOptions(tls),
      charset: 'utf8mb4',
      connectTimeout: connectTimeoutMs,
      connectAttributes: { program_name: 'holdpoint' },
      // An update counts the rows that it matched. The server may not ask for our files, nor read function names otherwise.
      flags: ['FOUND_ROWS', '-LOCAL_FILES', '-IGNORE_SPACE'],
      typeCast: false,
      rowsAsArray: true,
      supportBigNumbers: true,
    });
    const link = new Link(connection, statementTimeoutMs);
    // For an IP address, the library would have Node check the certificate against "localhost".
    Object.assign(link.socket, { _host: address.host });
    try {
      await link.answerTo((done) => connection.connect(done), connectTimeoutMs);
      link.version = (await link.texts('select version()'))[0]?.[0] ?? '';
      return link;
    } catch (error) {
      link.drop(error);
      const offersNoTls = error instanceof Error && 'code' in error && error.code === 'HANDSHAKE_NO_SSL_SUPPORT';
      if (!offersNoTls || tls.mode !== 'PREFERRED') throw error;
      return Link.open({ ...address, tls: { mode: 'DISABLED' } }, statementTimeoutMs);
    }
  }

  get isMariadb(): boolean {
    return this.version.includes('MariaDB');
  }

  get socket(): Socket {
    return (this.connection as Connection & { stream: Socket }).stream;
  }

  run<T = ResultSetHeader>(sql: string): Promise<T> {
    return this.answerTo((done) => this.connection.query(sql, done));
  }

  async texts(sql: string): Promise<(string | undefined)[][]> {
    return (await this.run<Cells[]>(sql)).map((cells) => cells.map((cell) => cell?.toString()));
  }

  /** The rows of one statement as they come. The server waits while nobody takes them. */
  async *pages(sql: string): AsyncGenerator<Cells[]> {
    let rows: Cells[] = [];
    let bytes = 0;
    let ending: { error?: unknown } | undefined;
    let wake = (): void => {};
    const end = (error?: unknown): void => {
      ending ??= { error };
      this.waiting.delete(end);
      wake();
    };
    if (this.loss) throw toRefused(this.loss);
    this.waiting.add(end);
    const onRow = (cells: Cells): void => {
      rows.push(cells);
      bytes += cells.reduce((sum, cell) => sum + (cell?.length ?? 0), 0);
      if (rows.length < pageRows && bytes < pageBytes) return;
      this.connection.pause();
      wake();
    };
    this.connection
      .query(sql)
      .on('result', onRow as never)
      .on('error', end)
      .on('end', () => end());
    while (!ending || rows.length > 0) {
      if (!ending)
        await this.answerTo((done) => {
          wake = () => done(null);
          this.connection.resume();
        });
      const page = rows;
      [rows, bytes, wake] = [[], 0, () => {}];
      if (page.length > 0) yield page;
    }
    if (ending.error) throw ending.error;
  }

  /** The library would leave a call waiting for ever if the connection is dropped meanwhile. */
  answerTo<T>(
    call: (done: (error: unknown, result?: unknown) => void) => void,
    timeoutMs = this.statementTimeoutMs && this.statementTimeoutMs + silenceMarginMs,
  ): Promise<T> {
    if (this.loss) return Promise.reject(toRefused(this.loss));
    const timer = timeoutMs ? setTimeout(() => this.drop(timeoutError(timeoutMs)), timeoutMs) : undefined;
    return new Promise<T>((resolve, reject) => {
      this.waiting.add(reject);
      call((error, result) => {
        this.waiting.delete(reject);
        if (error) reject(error);
        else resolve(result as T);
      });
    }).finally(() => clearTimeout(timer));
  }

  /** Ends the connection, which makes the server roll back. An idle one says goodbye, or the server logs a warning. */
  drop(reason: unknown): void {
    if (this.loss) return;
    this.loss = reason;
    this.socket.unref();
    if (this.waiting.size === 0) return void this.connection.end(() => this.socket.destroySoon());
    for (const reject of this.waiting) reject(reason);
    this.connection.destroy();
    this.socket.destroy();
  }
}

async function tlsOptions({ mode, ...files }: Address['tls']): Promise<ConnectionOptions['ssl']> {
  if (mode === 'DISABLED') return undefined;
  const [ca, cert, key] = await Promise.all([files.ca, files.cert, files.key].map((file) => file && readFile(file)));
  return { ca, cert, key, rejectUnauthorized: mode.startsWith('VERIFY'), verifyIdentity: mode === 'VERIFY_IDENTITY' };
}
