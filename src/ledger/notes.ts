// The table `notes` holds small facts that belong to no run, each under a topic and a key.
import type { Expression, SelectQueryBuilder } from 'kysely';
import { z } from 'zod';
import { type Json, jsonSchema } from '../domain/json.js';
import { parsed } from './rows.js';
import { type Db, insertIfNew, type Tables } from './tables.js';

/** What a surface must remember over a restart, such as the run that a chat's thread is about. It holds no secret. */
export interface Notes {
  /** The first value for a key stands. */
  add(topic: string, key: string, value: Json): Promise<void>;
  /** Null if there is none. */
  get(topic: string, key: string): Promise<Json>;
  all(topic: string): Promise<Json[]>;
  remove(topic: string, key: string): Promise<void>;
}

export function notesIn(db: Db): Notes {
  return {
    async add(topic, key, value) {
      await insertIfNew(db, 'notes', { topic, key, facts: JSON.stringify(value) });
    },
    get: async (topic, key) =>
      parsed(jsonSchema, (await noteQuery(db, topic, key).executeTakeFirst())?.facts ?? 'null'),
    async all(topic) {
      const rows = await db.selectFrom('notes').select('facts').where('topic', '=', topic).execute();
      return rows.map(({ facts }) => parsed(jsonSchema, facts));
    },
    async remove(topic, key) {
      await db.deleteFrom('notes').where('topic', '=', topic).where('key', '=', key).execute();
    },
  };
}

export function noteQuery(db: Db, topic: string, key: string): SelectQueryBuilder<Tables, 'notes', { facts: string }> {
  return db.selectFrom('notes').select('facts').where('topic', '=', topic).where('key', '=', key);
}

/** Adds or replaces a note. With `expected`, it replaces only those facts, and otherwise returns false. */
export async function putNote(
  db: Db,
  note: { topic: string; key: string; facts: string | Expression<string> },
  expected?: string,
): Promise<boolean> {
  const upsert = db
    .insertInto('notes')
    .values(note)
    .onConflict((conflict) => {
      const update = conflict.columns(['topic', 'key']).doUpdateSet({ facts: note.facts });
      return expected === undefined ? update : update.where('notes.facts', '=', expected);
    });
  return (await upsert.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows === 1n;
}

/** Why the latest failed attempt of each run or plan failed. A cause may quote a row, so it stays out of Temporal. */
export class Failures {
  constructor(private readonly db: Db) {}

  async store(id: string, cause: string): Promise<void> {
    await putNote(this.db, { topic: 'failure', key: id, facts: JSON.stringify(cause) });
  }

  async latest(id: string): Promise<string | null> {
    return z
      .string()
      .nullable()
      .parse(await notesIn(this.db).get('failure', id));
  }

  remove(id: string): Promise<void> {
    return notesIn(this.db).remove('failure', id);
  }
}
