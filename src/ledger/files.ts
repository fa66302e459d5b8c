import { z } from 'zod';
import { badInput, type HoldpointError } from '../domain/errors.js';
import type { FileCopy } from '../domain/file-copy.js';
import { shorten } from '../domain/words.js';
import { parsed } from './rows.js';
import { isSqlite } from './sqlite-work.js';
import { type Db, insertIfNew } from './tables.js';

const factsSchema = z.object({ name: z.string(), size: z.int(), chunks: z.array(z.string()) });

export interface StoredFile extends z.infer<typeof factsSchema> {
  id: string;
  /** When it was last stored, or named by a new run. */
  at: string;
}

/** Notes a use of the file, which makes a prune that is under way pass it over. Returns false if it is not there. */
export async function touchFile(db: Db, id: string, at: string): Promise<boolean> {
  return (await db.updateTable('files').set({ at }).where('id', '=', id).executeTakeFirstOrThrow()).numUpdatedRows > 0n;
}

export async function refuseIfFileIsPruned(db: Db, id: string): Promise<void> {
  const mark = db.selectFrom('prunings').select('id').where('kind', '=', 'file').where('id', '=', id);
  if (await mark.executeTakeFirst()) throw badInput(`The stored file ${id} was pruned. Give the file again.`);
}

function noSuchUpload(id: string): HoldpointError {
  return badInput(`No upload has the id ${JSON.stringify(shorten(id, 80))}. Upload the file first.`);
}

/** Copies of the files that runs read. A chunk is stored once, under its hash. */
export class FileStore {
  constructor(private readonly db: Db) {}

  /** Each chunk commits alone, so a large file never holds up a message. The file exists once its last chunk does. */
  async add(file: FileCopy, now: number): Promise<void> {
    const at = new Date(now).toISOString();
    if (await touchFile(this.db, file.id, at)) return;
    // Until the file exists its chunks belong to nothing, and a prune may take them.
    for (let missing = file.chunks; missing.length > 0; missing = await this.complete(file, at)) {
      for (const hash of new Set(missing)) {
        await insertIfNew(this.db, 'file_chunks', { hash, bytes: await file.read(file.chunks.indexOf(hash)) });
      }
    }
    if (file.chunks.length === 0) await this.complete(file, at);
  }

  /** Makes the file exist, or returns the chunks that it lacks. */
  private complete({ id, name, size, chunks }: FileCopy, at: string): Promise<string[]> {
    return this.locked(async (db) => {
      const query = db.selectFrom('file_chunks').select('hash');
      const stored = new Set((await query.where('hash', 'in', ['', ...chunks]).execute()).map(({ hash }) => hash));
      const missing = chunks.filter((hash) => !stored.has(hash));
      if (missing.length > 0) return missing;
      await insertIfNew(db, 'files', { id, facts: JSON.stringify({ name, size, chunks }), at });
      await db.deleteFrom('prunings').where('kind', '=', 'file').where('id', '=', id).execute();
      return [];
    });
  }

  async open(id: string): Promise<FileCopy> {
    if (!/^[\da-f]+$/.test(id)) throw noSuchUpload(id);
    const missing = async (): Promise<never> => {
      await refuseIfFileIsPruned(this.db, id);
      throw noSuchUpload(id);
    };
    const row = await this.db.selectFrom('files').select('facts').where('id', '=', id).executeTakeFirst();
    const facts = parsed(factsSchema, (row ?? (await missing())).facts);
    const read = async (index: number): Promise<Uint8Array> => {
      const chunk = this.db.selectFrom('file_chunks').select('bytes');
      return ((await chunk.where('hash', '=', facts.chunks[index] ?? '').executeTakeFirst()) ?? (await missing()))
        .bytes;
    };
    return { id, ...facts, read };
  }

  async list(): Promise<StoredFile[]> {
    const rows = await this.db.selectFrom('files').selectAll().orderBy('at').execute();
    return rows.map(({ id, facts, at }) => ({ id, at, ...parsed(factsSchema, facts) }));
  }

  /** Returns false, with nothing changed, if the file has been used since it was listed. Its chunks stay. */
  remove({ id, at }: StoredFile): Promise<boolean> {
    return this.locked(async (db) => {
      const removal = db.deleteFrom('files').where('id', '=', id).where('at', '=', at);
      if ((await removal.executeTakeFirstOrThrow()).numDeletedRows === 0n) return false;
      await db.insertInto('prunings').values({ kind: 'file', id, reached: null }).execute();
      return true;
    });
  }

  /** The chunks of no file: left by a removal, or by an upload that broke off or is under way. */
  async looseChunks(): Promise<string[]> {
    const used = new Set((await this.list()).flatMap(({ chunks }) => chunks));
    const all = await this.db.selectFrom('file_chunks').select('hash').execute();
    return all.map(({ hash }) => hash).filter((hash) => !used.has(hash));
  }

  removeIfLoose(hash: string): Promise<void> {
    return this.locked(async (db) => {
      const user = db.selectFrom('files').select('id').where('facts', 'like', `%"${hash}"%`).limit(1);
      if (!(await user.executeTakeFirst())) await db.deleteFrom('file_chunks').where('hash', '=', hash).execute();
    });
  }

  /** Keeps the completion of a file and the removal of a chunk from overlapping. */
  private locked<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.db.transaction().execute(async (db) => {
      if (!isSqlite(db)) await db.selectFrom('ledger').select('id').forUpdate().execute();
      return work(db);
    });
  }
}
