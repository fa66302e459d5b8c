import { sql } from 'kysely';
import { effectOf } from '../domain/effect/attempts.js';
import { holdsClaim } from '../domain/rules/duplicate-guard.js';
import type { Command, Reply } from '../domain/run/command.js';
import { type Item, type Move, totalOf } from '../domain/run/item.js';
import {
  answeredBy,
  type Fate,
  type KeptMessage,
  keptMessageSchema,
  type Message,
  receive,
  type StoredMessage,
} from '../domain/run/message.js';
import type { Preview } from '../domain/run/preview.js';
import type { Revision } from '../domain/run/revision.js';
import type { Run } from '../domain/run/run.js';
import { statusOf } from '../domain/run/status.js';
import { recount } from '../domain/run/transitions.js';
import type { Destination, Subscription } from '../domain/subscription.js';
import { insertAll } from './bulk.js';
import { mayMove, storedAs, writeMoves } from './moves.js';
import { changeRow, type ItemChange, itemRow } from './rows.js';
import { RunReader } from './run-reader.js';
import { isSqlite } from './sqlite-work.js';
import { Subscriptions } from './subscriptions.js';
import { type Db, insertIfNew, type Tables } from './tables.js';

/** With stale statistics PostgreSQL scans a whole run to find one item, so they are renewed as a run grows. */
const analyseItems = sql`set local default_statistics_target = 10; analyze (skip_locked) items (run_id)`;

function hasQuadrupled(before: number, after: number): boolean {
  const magnitude = (count: number): number => Math.floor(Math.log2(Math.max(count, 256)) / 2);
  return magnitude(after) > magnitude(before);
}

/** The tables that list what has happened to a run. */
type History = 'events' | 'revisions' | 'messages' | 'decisions';
type HistoryRow<Table extends History> = Omit<Tables[Table], 'run_id' | 'at' | 'unclear'>;

/** Holds the lock on one run. Assign `run` to change it; it is saved, with its event, at the commit. */
export class RunTransaction extends RunReader {
  private readonly loaded: Run | null;
  private readonly at: string;

  constructor(
    db: Db,
    public run: Run,
    readonly now: number,
    isNew = false,
  ) {
    super(db, run.id);
    this.loaded = isNew ? null : run;
    this.at = new Date(now).toISOString();
  }

  async save(): Promise<void> {
    if (this.run === this.loaded) return;
    if (this.run.state !== this.loaded?.state || this.run.digest !== this.loaded.digest) {
      this.run = { ...this.run, events: this.run.events + 1 };
      await this.append('events', { number: this.run.events, facts: JSON.stringify(statusOf(this.run)) });
    }
    const facts = JSON.stringify(this.run);
    storedAs.set(this.run, facts);
    await this.db
      .updateTable('runs')
      .set({ state: this.run.state, facts, updated_at: this.at })
      .where('id', '=', this.id)
      .execute();
  }

  /** A new subscription begins with the latest event. */
  subscribe(destination: Destination): Promise<Subscription> {
    if (!this.run.followed) this.run = { ...this.run, followed: true };
    return new Subscriptions(this.db).add({ kind: 'run', id: this.id }, destination, Math.max(0, this.run.events - 1));
  }

  async addItems(items: readonly Item[]): Promise<void> {
    if (items.length === 0) return;
    const rows = items.map((item) => itemRow(this.id, item));
    await insertAll(this.db, 'items', rows);
    const [before, additions] = [totalOf(this.run.counts), items.map((to) => ({ from: null, to }))];
    this.run = recount(this.run, additions);
    if (hasQuadrupled(before, before + items.length) && !isSqlite(this.db)) await analyseItems.execute(this.db);
  }

  /** Takes back a page of a selection that is still being frozen. */
  async dropLastItems(limit: number): Promise<void> {
    const after = Math.max(0, totalOf(this.run.counts) - limit);
    const items = await this.items.page({ after, limit });
    await this.db.deleteFrom('items').where('run_id', '=', this.id).where('position', '>', after).execute();
    const removals = items.map((from) => ({ from, to: null }));
    this.run = recount(this.run, removals);
  }

  /** Replaces an item that is still being selected, such as a group that gains members. */
  async refreeze(from: Item, to: Item): Promise<void> {
    const { run_id, position, ...columns } = itemRow(this.id, to);
    await this.db
      .updateTable('items')
      // Whoever read the item before must not move it now.
      .set({ ...columns, version: from.version + 1 })
      .where('run_id', '=', run_id)
      .where('position', '=', position)
      .execute();
    this.run = recount(this.run, [{ from, to }]);
  }

  /**
   * Moves an item, counts it and journals it, and returns it as it now is. Returns null, with nothing changed,
   * if the item has moved since it was read, or if it would open a second intent on its row.
   */
  async move(move: Move): Promise<Item | null> {
    if (!(await writeMoves(this.db, this.id, this.at, [move], mayMove(move)))) return null;
    this.run = recount(this.run, [move]);
    return { ...move.to, version: move.from.version + 1 };
  }

  /** Moves many items at once. Throws where `move` would return null. */
  async moveAll(moves: readonly Move[]): Promise<void> {
    if (moves.length === 0) return;
    await writeMoves(this.db, this.id, this.at, moves);
    this.run = recount(this.run, moves);
  }

  /** Claims the item's identity in its generation. Returns false if another item has, in whichever run. */
  claim(item: Item): Promise<boolean> {
    const { identity, generation } = effectOf(item);
    return insertIfNew(this.db, 'claims', { identity, generation, run_id: this.id, position: item.position });
  }

  /** Frees the identity of an item whose every attempt is known to have done nothing. */
  async releaseIfVoid(item: Item): Promise<void> {
    if (holdsClaim(item)) return;
    await this.db
      .deleteFrom('claims')
      .where('identity', '=', effectOf(item).identity)
      .where('run_id', '=', this.id)
      .where('position', '=', item.position)
      .execute();
  }

  async addChanges(draft: number, changes: readonly ItemChange[]): Promise<void> {
    const rows = changes.map((change) => changeRow(this.id, draft, change));
    await insertAll(this.db, 'changes', rows);
  }

  /** Deletes one page of the changes of drafts before this one. Returns false once there are none. */
  async dropOldChanges(draft: number, limit: number): Promise<boolean> {
    const old = this.db.selectFrom('changes').select(['draft', 'position']).where('run_id', '=', this.id);
    const first = await old.where('draft', '<', draft).orderBy('draft').orderBy('position').limit(1).executeTakeFirst();
    if (first) await this.dropChanges(first.draft, first.position + limit);
    return first !== undefined;
  }

  async dropChanges(draft: number, throughPosition: number): Promise<void> {
    await this.db
      .deleteFrom('changes')
      .where('run_id', '=', this.id)
      .where('draft', '=', draft)
      .where('position', '<=', throughPosition)
      .execute();
  }

  async setPreview(preview: Preview): Promise<void> {
    await this.db
      .updateTable('definitions')
      .set({ preview: JSON.stringify(preview) })
      .where('run_id', '=', this.id)
      .execute();
  }

  async addRevision(revision: Revision): Promise<void> {
    await this.append('revisions', { number: this.run.revision, facts: JSON.stringify(revision) });
  }

  /** Stores a message, which closes the gate. The same message again changes nothing. */
  async receive(message: Message): Promise<Run> {
    if (await this.hasMessage(message.id)) return this.run;
    const answers = answeredBy(this.run, message.text);
    this.run = receive(this.run, message);
    await this.addMessage({ ...message, answers });
    return this.run;
  }

  async addMessage(message: KeptMessage): Promise<void> {
    await this.append('messages', { number: this.run.messages, id: message.id, facts: JSON.stringify(message) });
  }

  async noteOnMessage({ number }: StoredMessage, note: Partial<KeptMessage>): Promise<void> {
    const [stored] = await this.messages(number - 1);
    await this.updateMessage(number, { facts: JSON.stringify(keptMessageSchema.parse({ ...stored, ...note })) });
  }

  /** From then on it gives no correction. */
  async closeMessage(message: StoredMessage, fate: Fate): Promise<void> {
    await this.noteOnMessage(message, { fate });
    await this.markUnclear(message.number, `it is ${fate}`);
  }

  markUnclear(number: number, why: string): Promise<void> {
    return this.updateMessage(number, { unclear: JSON.stringify(why) });
  }

  async addDecision(command: Command, reply: Reply): Promise<void> {
    await this.append('decisions', { id: command.id, facts: JSON.stringify(command), reply: JSON.stringify(reply) });
  }

  private async updateMessage(number: number, change: Partial<Tables['messages']>): Promise<void> {
    await this.db
      .updateTable('messages')
      .set(change)
      .where('run_id', '=', this.id)
      .where('number', '=', number)
      .execute();
  }

  private async append<Table extends History>(table: Table, row: HistoryRow<Table>): Promise<void> {
    await this.db
      .insertInto<History>(table)
      .values({ ...row, run_id: this.id, at: this.at })
      .execute();
  }
}
