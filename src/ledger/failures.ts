import { z } from 'zod';
import { parsed } from './rows.js';
import type { Db } from './tables.js';

const topic = 'failure';

/** Why the latest failed attempt of each run or plan failed. A cause may quote a row, so it stays out of Temporal. */
export class Failures {
  private readonly db: Db;

  constructor(db: Db) {
    this.db = db;
  }

  async store(id: string, cause: string): Promise<void> {
    const facts = JSON.stringify(cause);
    const insert = this.db.insertInto('notes').values({ topic, key: id, facts });
    await insert.onConflict((conflict) => conflict.columns(['topic', 'key']).doUpdateSet({ facts })).execute();
  }

  async latest(id: string): Promise<string | null> {
    const query = this.db.selectFrom('notes').select('facts').where('topic', '=', topic).where('key', '=', id);
    const row = await query.executeTakeFirst();
    return row ? parsed(z.string(), row.facts) : null;
  }

  async remove(id: string): Promise<void> {
    await this.db.deleteFrom('notes').where('topic', '=', topic).where('key', '=', id).execute();
  }
}
