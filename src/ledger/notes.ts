import { type Json, jsonSchema } from '../domain/json.js';
import { parsed } from './rows.js';
import type { Db } from './tables.js';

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
  const about = (topic: string) => db.selectFrom('notes').select('facts').where('topic', '=', topic);
  return {
    async add(topic, key, value) {
      const insert = db.insertInto('notes').values({ topic, key, facts: JSON.stringify(value) });
      await insert.onConflict((conflict) => conflict.doNothing()).execute();
    },
    async get(topic, key) {
      const row = await about(topic).where('key', '=', key).executeTakeFirst();
      return row ? parsed(jsonSchema, row.facts) : null;
    },
    all: async (topic) => (await about(topic).execute()).map(({ facts }) => parsed(jsonSchema, facts)),
    async remove(topic, key) {
      await db.deleteFrom('notes').where('topic', '=', topic).where('key', '=', key).execute();
    },
  };
}
