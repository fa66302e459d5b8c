import { z } from 'zod';
import { HoldpointError } from '../domain/errors.js';
import { type Command, commandSchema, type Reply, replySchema } from '../domain/run/command.js';
import { type Definition, definitionSchema } from '../domain/run/definition.js';
import { keptMessageSchema, type StoredMessage } from '../domain/run/message.js';
import { type Preview, previewSchema } from '../domain/run/preview.js';
import { type Revision, revisionSchema } from '../domain/run/revision.js';
import { type Run, runSchema } from '../domain/run/run.js';
import { type Status, storedStatusSchema } from '../domain/run/status.js';
import { EffectReader } from './effect-reader.js';
import { ItemReader } from './item-reader.js';
import { parsed } from './rows.js';
import type { Db, Tables } from './tables.js';

export interface RunEvent {
  number: number;
  at: string;
  status: Status;
}

const storedDefinitionSchema = definitionSchema.partial({ startedAt: true });

export function noSuchRun(runId: string): HoldpointError {
  return new HoldpointError('not_found', `There is no run ${JSON.stringify(runId)}.`);
}

export function noSuchItem(runId: string, key: string): HoldpointError {
  return new HoldpointError('not_found', `Run ${runId} has no item with the key ${JSON.stringify(key)}.`);
}

/** Reads the facts of one run, inside or outside a transaction. */
export class RunReader {
  readonly items: ItemReader;
  readonly effects: EffectReader;

  constructor(
    protected readonly db: Db,
    readonly id: string,
  ) {
    this.items = new ItemReader(db, id);
    this.effects = new EffectReader(db, id);
  }

  async load(): Promise<Run> {
    const row = await this.db.selectFrom('runs').select('facts').where('id', '=', this.id).executeTakeFirst();
    if (!row) throw noSuchRun(this.id);
    return parsed(runSchema, row.facts);
  }

  async changedAt(): Promise<number> {
    const query = this.db.selectFrom('runs').select('updated_at').where('id', '=', this.id);
    return Date.parse((await query.executeTakeFirstOrThrow(() => noSuchRun(this.id))).updated_at);
  }

  async definition(): Promise<Definition> {
    const { definition, created_at } = await this.definitionRow();
    // The first two formats keep the start only with the run.
    const stored = parsed(storedDefinitionSchema, definition);
    return { ...stored, startedAt: stored.startedAt ?? created_at };
  }

  async preview(): Promise<Preview | null> {
    const { preview } = await this.definitionRow();
    return preview === null ? null : parsed(previewSchema, preview);
  }

  private definitionRow(): Promise<Tables['definitions'] & { created_at: string }> {
    const query = this.db
      .selectFrom('definitions')
      .innerJoin('runs', 'runs.id', 'run_id')
      .selectAll('definitions')
      .select('created_at')
      .where('run_id', '=', this.id);
    return query.executeTakeFirstOrThrow(() => noSuchRun(this.id));
  }

  async revision(): Promise<Revision> {
    const query = this.db.selectFrom('revisions').select('facts').where('run_id', '=', this.id);
    return parsed(revisionSchema, (await query.orderBy('number', 'desc').limit(1).executeTakeFirstOrThrow()).facts);
  }

  async revisions(): Promise<(Revision & { number: number; at: string })[]> {
    const rows = await this.db.selectFrom('revisions').selectAll().where('run_id', '=', this.id).execute();
    return rows.map(({ facts, number, at }) => ({ ...parsed(revisionSchema, facts), number, at }));
  }

  async messages(after = 0): Promise<StoredMessage[]> {
    const query = this.db.selectFrom('messages').selectAll().where('run_id', '=', this.id);
    const rows = await query.where('number', '>', after).orderBy('number').execute();
    return rows.map(({ facts, number, at, unclear }) => ({
      ...parsed(keptMessageSchema, facts),
      number,
      at,
      unclear: unclear === null ? null : parsed(z.string(), unclear),
    }));
  }

  async hasMessage(id: string): Promise<boolean> {
    const query = this.db.selectFrom('messages').select('id').where('run_id', '=', this.id).where('id', '=', id);
    return (await query.executeTakeFirst()) !== undefined;
  }

  /** The commands that reached this run, or the one with this id, with the answers they got. */
  async decisions(id?: string): Promise<{ command: Command; reply: Reply; at: string }[]> {
    const all = this.db.selectFrom('decisions').selectAll().where('run_id', '=', this.id);
    const rows = await (id === undefined ? all.orderBy('at') : all.where('id', '=', id)).execute();
    return rows.map(({ facts, reply, at }) => ({
      command: parsed(commandSchema, facts),
      reply: parsed(replySchema, reply),
      at,
    }));
  }

  async events(after = 0, limit = 100): Promise<RunEvent[]> {
    const query = this.db.selectFrom('events').selectAll().where('run_id', '=', this.id).where('number', '>', after);
    const rows = await query.orderBy('number').limit(limit).execute();
    return rows.map(({ number, at, facts }) => ({ number, at, status: parsed(storedStatusSchema, facts) }));
  }
}
