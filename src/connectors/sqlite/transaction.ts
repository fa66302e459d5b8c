import { type Row, storedIn } from '../../domain/value.js';
import { type Insertion, quoteName, type Selection, type Statement, type Transaction, toRow } from '../sql/driver.js';
import { connectionRefused, databaseClosed, Refused } from '../sql/refused.js';
import type { SqliteFile } from './file.js';
import { whenUnlocked } from './lock.js';
import { provesNoCommit, toRefused } from './refusals.js';
import { type Cell, fromCell } from './values.js';

/** Holds the write lock of the whole file, and the handle's mutex, until it ends. */
export class SqliteTransaction implements Transaction {
  private handleIsSuspect = false;

  constructor(
    private readonly file: SqliteFile,
    private readonly release: () => void,
    private readonly lockTimeoutMs: number,
  ) {
    file.run({ sql: 'begin immediate', parameters: [] });
  }

  async select(selection: Selection): Promise<Row[]> {
    return this.attempt(() => this.file.select(selection));
  }

  async update(statement: Statement): Promise<number> {
    return this.attempt(() => this.file.run(statement));
  }

  async insert({ table, columns, rows, key }: Insertion): Promise<Row[]> {
    const names = (some: Insertion['key']): string => some.map(({ name }) => quoteName(name)).join(', ');
    const start = `${table.updateVerb.replace('update', 'insert')} into ${table.quotedName}`;
    return this.attempt(() =>
      rows.flatMap((row) => {
        const parameters: unknown[] = [];
        const values = columns.map((column) => table.bind(storedIn(row, column.name), column, parameters));
        const given = columns.length > 0 ? `(${names(columns)}) values (${values})` : 'default values';
        const keys = this.file.all<Cell[]>(`${start} ${given} returning ${names(key) || 'null'}`, parameters);
        return keys.map((cells) => toRow(key, (index) => fromCell(cells[index] ?? null)));
      }),
    );
  }

  async commit(): Promise<void> {
    try {
      // With a rollback journal, a commit has to wait for readers.
      await whenUnlocked(() => this.commitNow(), this.lockTimeoutMs);
      this.release();
    } catch (error) {
      const certain = provesNoCommit(error);
      this.handleIsSuspect = !certain;
      await this.rollback();
      throw certain ? toRefused(error, this.file.path) : error;
    }
  }

  async rollback(): Promise<void> {
    try {
      if (this.file.inTransaction) this.file.run({ sql: 'rollback', parameters: [] });
    } catch {
      this.handleIsSuspect = true;
    }
    if (this.handleIsSuspect) this.file.close();
    this.release();
  }

  private commitNow(): void {
    if (!this.file.isOpen) throw databaseClosed();
    if (!this.file.isCurrent()) throw connectionRefused(`The database file ${this.file.path} was removed or replaced.`);
    this.file.run({ sql: 'commit', parameters: [] });
  }

  private attempt<T>(work: () => T): T {
    if (!this.file.isOpen) throw databaseClosed();
    try {
      return work();
    } catch (error) {
      const refused = toRefused(error, this.file.path);
      this.handleIsSuspect = !(refused instanceof Refused && refused.refusal.scope === 'item');
      throw refused;
    }
  }
}
