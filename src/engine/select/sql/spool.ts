import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type EngineContext, pageSizeFor } from '../../../actions/attempt.js';
import { isBadInput, meansNoSpace, Unselectable } from '../../../domain/errors.js';
import { limits } from '../../../domain/limits.js';
import type { Queries } from '../../../domain/sql/queries.js';
import type { BoundQuery } from '../../../domain/sql/script.js';
import type { Value } from '../../../domain/value.js';
import { tooManyItems } from '../identify.js';

const heartbeatEveryMs = 100;

/**
 * The rows of one execution of a query, by way of a temporary file. Freezing them takes far longer than reading them,
 * and meanwhile the query would keep SQLite's writers out, or a pooler's only session from the freeze's lookups.
 */
export async function* spooled(context: EngineContext, queries: Queries, query: BoundQuery): AsyncGenerator<Value[][]> {
  const path = join(tmpdir(), `holdpoint-rows-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    // Without a name, it is gone however this process ends.
    await unlink(path);
    const lengths: number[] = [];
    await execute(context, queries, query, async (rows) => {
      const page = Buffer.from(JSON.stringify(rows));
      lengths.push(page.length);
      await file.writeFile(page);
    });
    let position = 0;
    for (const length of lengths) {
      const { buffer } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
      position += length;
      const rows: Value[][] = JSON.parse(buffer.toString());
      const size = pageSizeFor(length / rows.length);
      while (rows.length > 0) yield rows.splice(0, size);
    }
  } finally {
    await file.close();
  }
}

/** Ends the query as soon as the attempt is no longer wanted. */
async function execute(
  { heartbeat }: EngineContext,
  queries: Queries,
  query: BoundQuery,
  keep: (rows: Value[][]) => Promise<void>,
): Promise<void> {
  const stop = new AbortController();
  const timer = setInterval(() => heartbeat().catch((error: unknown) => stop.abort(error)), heartbeatEveryMs);
  let count = 0;
  try {
    for await (const rows of queries.rows(query, stop.signal)) {
      count += rows.length;
      if (count > limits.itemsPerRun) throw tooManyItems();
      await keep(rows);
    }
  } catch (error) {
    stop.signal.throwIfAborted();
    if (meansNoSpace(error)) throw new Unselectable(`${tmpdir()} has no room for the rows of the query. Set TMPDIR.`);
    const explained = query.explain(error);
    throw explained !== error && isBadInput(explained) ? new Unselectable(explained.message) : error;
  } finally {
    clearInterval(timer);
  }
}
