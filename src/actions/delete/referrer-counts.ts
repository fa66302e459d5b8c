import Sqlite from 'better-sqlite3';
import type { Preview } from '../../domain/run/preview.js';
import type { Reached } from '../rows/references.js';

type Count = NonNullable<Preview['referrers']>[number];

/** Counts a row once, however many items reach it. Millions of them would take too much memory, so they go to a temporary file. */
export class ReferrerCounts {
  private readonly db = new Sqlite('');
  private readonly insert: Sqlite.Statement<[string, string, string]>;

  constructor() {
    this.db.exec(`pragma journal_mode = off; pragma cache_size = -4000;
      create table reached (id text primary key, "table" text, fate text); begin`);
    this.insert = this.db.prepare(
      "insert into reached values (?, ?, ?) on conflict do update set fate = excluded.fate where fate <> 'delete'",
    );
  }

  add({ id, table }: Reached, fate: Count['fate']): void {
    this.insert.run(id, table.shape.name, fate);
  }

  /** Returns the counts, in the order in which they began. */
  close(): Count[] {
    const sql = 'select "table", fate, count(*) as rows from reached group by 1, 2 order by min(rowid)';
    const counts = this.db.prepare<[], Count>(sql).all();
    this.db.close();
    return counts;
  }
}
