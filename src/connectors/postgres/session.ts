import { createHash } from 'node:crypto';
import type { CustomTypesConfig, PoolClient, QueryArrayResult } from 'pg';
import type { Column } from '../../domain/column.js';
import { messageOf } from '../../domain/errors.js';
import type { Row } from '../../domain/value.js';
import { type Insertion, quoteName, type Selection, type Statement, type Transaction, toRow } from '../sql/driver.js';
import { refusedForNow } from '../sql/refused.js';
import { insertStatement } from './batch.js';
import { isServerError, provesNoCommit, toRefused } from './refusals.js';
import { fromPrinted } from './values.js';

/** The driver's own parsers round numbers and timestamps, and other code in the process can replace them. */
const asPrinted = { getTypeParser: () => (text: string) => text } as CustomTypesConfig;

/**
 * `deferrable` does nothing to a transaction that writes, but `commit and chain` hands it on. So it marks ours: if a
 * commit fails, no transaction follows, and a write that was sent behind it would otherwise commit by itself. The
 * division fails it, since a condition that was only false would still let statement triggers fire.
 */
const begin = 'begin isolation level read committed, deferrable';
export const inTransaction = `1 / (current_setting('transaction_deferrable') = 'on')::integer = 1`;

/** One connection, from leaving the pool until going back. */
export class Session implements Transaction {
  /** The connection stays with the next transaction, which must be ended whatever becomes of this one. */
  chain: Transaction['chain'] = () => [this.end('commit and chain'), this];
  isPooled = false;
  private released = false;
  /** Why the connection can no longer be used. */
  private loss: unknown;
  private readonly noteLoss = (error: unknown): void => {
    this.loss ??= error;
  };

  constructor(
    private readonly client: PoolClient,
    private readonly onRelease: () => void,
  ) {
    client.on('error', this.noteLoss);
  }

  async select({ columns, sql, ...rest }: Selection): Promise<Row[]> {
    const list = columns.map((column) => quoteName(column.name)).join(', ');
    return rowsOf(columns, await this.run({ ...rest, sql: `select ${list} ${sql}` }));
  }

  async insert(insertion: Insertion): Promise<Row[]> {
    const result = await this.run(insertStatement(insertion));
    return insertion.key.length > 0 ? rowsOf(insertion.key, result) : Array(result.rowCount ?? 0).fill({});
  }

  async update(statement: Statement): Promise<number> {
    return (await this.run(statement)).rowCount ?? 0;
  }

  /** The rows of a catalogue query, by way of JSON. */
  async catalogue<T>(sql: string, parameters: unknown[]): Promise<T[]> {
    const { rows } = await this.run({ sql: `select to_json(r) from (${sql}) as r`, parameters, preparedFor: '' });
    return rows.map(([json]) => JSON.parse(json ?? ''));
  }

  async run({ sql, parameters, preparedFor }: Statement): Promise<QueryArrayResult<(string | null)[]>> {
    if (this.loss) throw toRefused(this.loss);
    const name = preparedFor === undefined || this.isPooled ? undefined : statementName(preparedFor, sql);
    try {
      return await this.client.query({ name, text: sql, values: parameters, rowMode: 'array', types: asPrinted });
    } catch (error) {
      const refused = toRefused(error);
      // A new connection starts clean of whatever went wrong, stale prepared statements included.
      if (refused.refusal.scope === 'connection') this.noteLoss(error);
      throw refused;
    }
  }

  /** For a job's own SQL: the extended protocol takes only one statement. The server's error is thrown as it is. */
  async runOne(sql: string, parameters: unknown[]): Promise<QueryArrayResult<(string | null)[]>> {
    if (this.loss) throw toRefused(this.loss);
    const query = { text: sql, values: parameters, rowMode: 'array', types: asPrinted, queryMode: 'extended' } as const;
    return this.client.query(query).catch((error: unknown) => {
      if (!isServerError(error)) this.noteLoss(error);
      throw error;
    });
  }

  async begin(): Promise<void> {
    await this.run({ sql: begin, parameters: [] });
  }

  /** A pooler lends its session for one transaction, so nothing is prepared and no statement is sent behind the commit. */
  async beginPooled(localSettings: string): Promise<void> {
    this.isPooled = true;
    this.chain = undefined;
    await this.run({ sql: `${begin}; ${localSettings}`, parameters: [] });
  }

  commit(): Promise<void> {
    return this.end('commit').finally(() => this.release());
  }

  async rollback(): Promise<void> {
    if (!isUnanswered(this.loss) && !this.released) await this.client.query('rollback').catch(this.noteLoss);
    this.release();
  }

  release(): void {
    if (this.released) return;
    this.released = true;
    this.onRelease();
    this.client.off('error', this.noteLoss);
    this.client.release(this.loss !== undefined);
  }

  /** Drops the connection, which makes the server roll back. */
  abandon(reason: unknown): void {
    this.noteLoss(reason);
    this.release();
  }

  private async end(sql: string): Promise<void> {
    if (this.loss) throw toRefused(this.loss);
    const { command } = await this.client.query(sql).catch((error) => this.failCommit(error));
    if (command !== 'COMMIT') throw refusedForNow('PostgreSQL rolled the transaction back.');
  }

  private failCommit(error: unknown): never {
    this.noteLoss(error);
    if (provesNoCommit(error)) throw toRefused(error);
    throw new Error(`PostgreSQL did not say whether it committed: ${messageOf(error)}`);
  }
}

function rowsOf(columns: readonly Column[], { rows, fields }: QueryArrayResult<(string | null)[]>): Row[] {
  return rows.map((cells) =>
    toRow(columns, (index) => fromPrinted(cells[index] ?? null, fields[index]?.dataTypeID ?? 0)),
  );
}

/** A connection that has stopped answering would keep a ROLLBACK waiting too. */
function isUnanswered(loss: unknown): boolean {
  return loss !== undefined && !isServerError(loss);
}

const statementNames = new Map<string, string>();

function statementName(version: string, sql: string): string {
  const text = `${version} ${sql}`;
  const known = statementNames.get(text);
  if (known) return known;
  if (statementNames.size >= 1000) statementNames.clear();
  const name = createHash('sha256').update(text).digest('base64url');
  statementNames.set(text, name);
  return name;
}
