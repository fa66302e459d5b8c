import { sql } from 'kysely';
import { HoldpointError } from '../domain/errors.js';
import { fold } from '../domain/plan/fold.js';
import { type Entry, storedEntrySchema } from '../domain/plan/log.js';
import { blankPlan, type Plan } from '../domain/plan/plan.js';
import type { PlanState } from '../domain/plan/situation.js';
import { type PlanStatus, planStatusSchema } from '../domain/plan/status.js';
import type { Reply } from '../domain/run/command.js';
import { runSchema } from '../domain/run/run.js';
import type { Destination } from '../domain/subscription.js';
import { type PlanSnapshot, PlanTransaction, replyIn } from './plan-transaction.js';
import { type ListFilter, parsed } from './rows.js';
import { isSqlite } from './sqlite-work.js';
import { type Db, insertIfNew } from './tables.js';

export interface PlanEvent {
  number: number;
  at: string;
  status: PlanStatus;
}

export interface ListedPlan extends PlanStatus {
  createdAt: string;
}

function noSuchPlan(id: string): HoldpointError {
  return new HoldpointError('not_found', `There is no plan ${JSON.stringify(id)}.`);
}

const mostFolds = 50;

export class Plans {
  /** The log only grows, so a fold of its committed entries stays right and needs only the newer ones. */
  private readonly folds = new Map<string, { plan: Plan; length: number }>();

  constructor(
    private readonly db: Db,
    private readonly clock: () => number,
  ) {}

  /** Returns false, with nothing changed, if the id is taken. */
  create(id: string, fingerprint: string, entries: Entry[], destinations: Destination[] = []): Promise<boolean> {
    return this.db.transaction().execute(async (db) => {
      const at = new Date(this.clock()).toISOString();
      const row = { id, fingerprint, state: 'planning', facts: 'null', events: 0, created_at: at, updated_at: at };
      if (!(await insertIfNew(db, 'plans', row))) return false;
      const snapshot = { plan: blankPlan(id), children: new Map(), length: 0 };
      const tx = new PlanTransaction(db, this.clock(), snapshot, null, 0);
      await tx.append(...entries);
      for (const destination of destinations) await tx.subscribe(destination);
      await tx.save();
      return true;
    });
  }

  /** What the plan was made from; null if there is no such plan. */
  async fingerprintOf(id: string): Promise<string | null> {
    const row = await this.db.selectFrom('plans').select('fingerprint').where('id', '=', id).executeTakeFirst();
    return row?.fingerprint ?? null;
  }

  change<T>(id: string, work: (tx: PlanTransaction) => Promise<T> | T): Promise<T> {
    return this.db.transaction().execute(async (db) => {
      const query = db.selectFrom('plans').select(['facts', 'events']).where('id', '=', id);
      const row = await (isSqlite(db) ? query : query.forNoKeyUpdate()).executeTakeFirst();
      if (!row) throw noSuchPlan(id);
      const status = parsed(planStatusSchema, row.facts);
      const tx = new PlanTransaction(db, this.clock(), await this.snapshot(db, id), status, row.events);
      const result = await work(tx);
      await tx.save();
      return result;
    });
  }

  /** A plan and its runs change in one commit, so a log that has not grown while the runs were read fits them. */
  async load(id: string): Promise<PlanSnapshot> {
    for (;;) {
      const snapshot = await this.snapshot(this.db, id);
      if ((await this.log(id, snapshot.length, 1)).length === 0) return snapshot;
    }
  }

  private async snapshot(db: Db, id: string): Promise<PlanSnapshot> {
    const known = this.folds.get(id) ?? { plan: blankPlan(id), length: 0 };
    const log = db.selectFrom('plan_log').select('facts').where('plan_id', '=', id);
    const rows = await log.where('number', '>', known.length).orderBy('number').execute();
    const length = known.length + rows.length;
    if (length === 0) throw noSuchPlan(id);
    const entries = rows.map(({ facts }) => parsed(storedEntrySchema, facts));
    const plan = fold(known.plan, entries);
    this.folds.delete(id);
    // A prune rewrites entries, so a pruned plan is always read from its start.
    if (plan.prunedAt && known.length > 0) return this.snapshot(db, id);
    if (!plan.prunedAt) this.folds.set(id, { plan, length });
    for (const oldest of [...this.folds.keys()].slice(0, -mostFolds)) this.folds.delete(oldest);

    // A run that only read cannot change once its step has finished.
    const reading = new Set(plan.steps.filter(({ state }) => state === 'running').map(({ runId }) => runId));
    const ids = plan.runs
      .filter(({ runId, reach }) => reach !== 'none' || reading.has(runId))
      .map(({ runId }) => runId);
    const runs =
      ids.length === 0 ? [] : await db.selectFrom('runs').select(['id', 'facts']).where('id', 'in', ids).execute();
    return { plan, length, children: new Map(runs.map((run) => [run.id, parsed(runSchema, run.facts)])) };
  }

  /** The answer that the command with this id got, if it has arrived. */
  replyTo(planId: string, commandId: string): Promise<Reply | null> {
    return replyIn(this.db, planId, commandId);
  }

  async log(id: string, after = 0, limit = 1000): Promise<(Entry & { number: number; at: string })[]> {
    const query = this.db.selectFrom('plan_log').selectAll().where('plan_id', '=', id).where('number', '>', after);
    const rows = await query.orderBy('number').limit(limit).execute();
    return rows.map(({ facts, number, at }) => {
      const { content, ...entry } = parsed(storedEntrySchema, facts);
      return { number, at, ...entry };
    });
  }

  async events(id: string, after = 0, limit = 100): Promise<PlanEvent[]> {
    const query = this.db.selectFrom('plan_events').selectAll().where('plan_id', '=', id).where('number', '>', after);
    const rows = await query.orderBy('number').limit(limit).execute();
    return rows.map(({ number, at, facts }) => ({ number, at, status: parsed(planStatusSchema, facts) }));
  }

  /** Newest first. */
  async list({ states, after, limit }: ListFilter<PlanState>): Promise<ListedPlan[]> {
    let query = this.db.selectFrom('plans').select(['facts', 'created_at']);
    if (states) query = query.where('state', 'in', states);
    if (after !== undefined) {
      query = query.where(sql<boolean>`(created_at, id) < (select created_at, id from plans where id = ${after})`);
    }
    const rows = await query.orderBy('created_at', 'desc').orderBy('id', 'desc').limit(limit).execute();
    return rows.map((row) => ({ ...parsed(planStatusSchema, row.facts), createdAt: row.created_at }));
  }
}
