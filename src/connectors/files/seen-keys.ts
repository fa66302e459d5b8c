import Sqlite from 'better-sqlite3';

/** The first row of each key, in a temporary database, since millions of keys would take too much memory. */
export class SeenKeys {
  private readonly db = new Sqlite('');
  private readonly insert: Sqlite.Statement<[string, number], number>;

  constructor() {
    this.db.exec(`pragma journal_mode = off; pragma cache_size = -4000;
      create table seen (key text primary key, row integer not null) without rowid; begin`);
    this.insert = this.db
      .prepare<[string, number], number>(
        'insert into seen values (?, ?) on conflict do update set row = row returning row',
      )
      .pluck();
  }

  /** The first row that had this key, which is `row` itself if none did. */
  firstRow(key: string, row: number): number {
    return this.insert.get(key, row) ?? row;
  }

  close(): void {
    this.db.close();
  }
}
