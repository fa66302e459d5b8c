import type { ResultSetHeader } from 'mysql2';
import type { Column } from '../../domain/column.js';
import { messageOf } from '../../domain/errors.js';
import type { Row } from '../../domain/value.js';
import { quoteName, type Selection, type Statement, type Transaction, toRow } from '../sql/driver.js';
import { itemRefused } from '../sql/refused.js';
import type { Cells, Link } from './link.js';
import { fetchSql, fromCell } from './read.js';
import { isServerError, provesNoCommit, toRefused } from './refusals.js';
import { ownMode, type Server } from './server.js';
import { typeOf } from './types.js';

/** Among a statement's parameters, of which it has no others: it stores a value that strict mode refuses. */
export const needsLenientMode = Symbol('lenient');

/** Room for a select list, and for the packet's own header. */
const spareBytes = 2 ** 16;

/** One connection, from leaving the pool until going back. */
export class Session implements Omit<Transaction, 'insert'> {
  private released = false;

  constructor(
    private readonly link: Link,
    readonly server: Server,
    private readonly onRelease: () => void,
  ) {}

  select({ columns, sql }: Selection): Promise<Row[]> {
    return this.fetch(columns, (list) => ({ sql: `select ${list} ${sql}`, parameters: [] }));
  }

  /** `statement` is given the SQL that lists the columns. */
  async fetch(columns: readonly Column[], statement: (list: string) => Statement): Promise<Row[]> {
    const types = columns.map(typeOf);
    // With a name of its own, an expression cannot hide its column from `order by`.
    const list = columns.map(
      (column, index) => `${fetchSql(quoteName(column.name), typeOf(column))} as "holdpoint ${index}"`,
    );
    const rows = await this.run<Cells[]>(statement(list.join(', ')));
    return rows.map((cells) => {
      const values = types.map((type, index) => fromCell(cells[index] ?? null, type));
      return toRow(columns, (index) => values[index] ?? null);
    });
  }

  async update(statement: Statement): Promise<number> {
    return (await this.run(statement)).affectedRows;
  }

  /** The rows of a catalogue query. */
  texts(sql: string): Promise<(string | undefined)[][]> {
    return this.guarded(() => this.link.texts(sql));
  }

  /** The number of the error, if the query fails for a missing table or privilege. */
  errorOf(sql: string): Promise<number | undefined> {
    return this.guarded(() =>
      this.link.run(sql).then(
        () => undefined,
        (error: unknown) =>
          isServerError(error) && error.sqlState.startsWith('42') ? error.errno : Promise.reject(error),
      ),
    );
  }

  /** The server hangs up on a longer statement. */
  takes(sql: string): boolean {
    return (
      Buffer.byteLength(sql) < this.server.mostStatementBytes - Math.min(spareBytes, this.server.mostStatementBytes / 4)
    );
  }

  async run<T = ResultSetHeader>({ sql, parameters }: Statement): Promise<T> {
    if (Buffer.byteLength(sql) + 16 > this.server.mostStatementBytes) {
      throw itemRefused(
        `The statement is longer than the server's max_allowed_packet, ${this.server.mostStatementBytes} bytes.`,
      );
    }
    const send = <R>(text: string): Promise<R> => this.guarded(() => this.link.run<R>(text));
    if (!parameters.includes(needsLenientMode)) return send<T>(sql);
    await send(`set sql_mode = ${ownMode(this.server, false)}`);
    return send<T>(sql).finally(() => send(`set sql_mode = ${ownMode(this.server)}`));
  }

  async commit(): Promise<void> {
    try {
      if (this.link.loss) throw toRefused(this.link.loss);
      await this.link.run('commit').catch((error: unknown) => {
        this.link.drop(error);
        if (provesNoCommit(error)) throw toRefused(error);
        throw new Error(`MySQL did not say whether it committed: ${messageOf(error)}`);
      });
    } finally {
      this.release();
    }
  }

  async rollback(): Promise<void> {
    if (!this.released) await this.link.run('rollback').catch((error: unknown) => this.link.drop(error));
    this.release();
  }

  release(): void {
    if (this.released) return;
    this.released = true;
    this.onRelease();
  }

  private async guarded<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const refused = toRefused(error);
      // After a deadlock the transaction is gone, and a further statement would commit by itself.
      if (refused.refusal.scope === 'connection') this.link.drop(refused);
      throw refused;
    }
  }
}
