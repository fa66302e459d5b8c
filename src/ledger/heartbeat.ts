import { statSync, writeFileSync } from 'node:fs';
import { sql } from 'kysely';
import { noteQuery, putNote } from './notes.js';
import type { Db } from './tables.js';

/** When any worker last showed that it is alive. */
export interface Heartbeat {
  beat(): Promise<void>;
  /** Null if none ever has. */
  last(): Promise<{ at: number; ageMs: number } | null>;
}

/** Beside a SQLite ledger. Touching a file takes no lock that a frozen worker could keep, and no room on a full disk. */
export function heartbeatInFile(ledgerFile: string): Heartbeat {
  const file = `${ledgerFile}.heartbeat`;
  return {
    beat: async () => writeFileSync(file, ''),
    async last() {
      const at = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
      return at === undefined ? null : { at, ageMs: Date.now() - at };
    },
  };
}

/** In a PostgreSQL ledger, by its clock: those of workers and clients may differ. */
export function heartbeatInTable(db: Db): Heartbeat {
  const [topic, key] = ['worker', 'heartbeat'];
  const now = sql<string>`floor(extract(epoch from clock_timestamp()) * 1000)::text`;
  return {
    async beat() {
      await putNote(db, { topic, key, facts: now });
    },
    async last() {
      const row = await noteQuery(db, topic, key).select(now.as('now')).executeTakeFirst();
      return row ? { at: Number(row.facts), ageMs: Number(row.now) - Number(row.facts) } : null;
    },
  };
}
