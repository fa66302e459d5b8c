import type { Answer, LockedRows, Refusal, Store } from '../domain/connector.js';
import { messageOf } from '../domain/errors.js';
import { addressOf, type Target, tableLabel } from '../domain/run/definition.js';
import type { Item, Move } from '../domain/run/item.js';
import { confirmed, landedLate, landingBy, unanswered } from '../domain/run/sent-write.js';
import { afterWrite, committed, failed, judge, notWritten, type Premises } from '../domain/run/write.js';
import type { Row } from '../domain/value.js';
import type { Attempt } from '../selection/attempt.js';
import { Gate } from './gate.js';
import { settleOpenWrite } from './open-writes.js';
import { heldUp, Postponed } from './refused.js';
import { lookForStrayWrites } from './stray-writes.js';

/** `apart` means that one of several rows is bad, and that nothing of them was written or recorded. */
type Result = 'written' | 'closed' | 'contested' | 'apart';

/** How often a record is read and written anew after a passing refusal, such as an ETag that no longer matches. */
const mostSends = 3;

/** Writes items, one or a batch to a transaction: lock, compare, write, pass the gate and journal the intents, commit. */
export class RowWriter {
  private readonly attempt: Attempt;
  private readonly target: Target;
  private readonly store: Store;
  private readonly premises: Premises;
  private readonly gate: Gate;
  private readonly refusedSends = new Map<number, number>();

  constructor(attempt: Attempt, target: Target, store: Store, premises: Premises) {
    this.attempt = attempt;
    this.target = target;
    this.store = store;
    this.premises = premises;
    this.gate = new Gate(attempt);
  }

  get takesTurns(): boolean {
    return this.store.takesTurns ?? false;
  }

  /** Returns false when this attempt may take no further item. */
  async apply(items: readonly Item[]): Promise<boolean> {
    const result = await this.write(items);
    if (result === 'written' || result === 'closed') return result === 'written';
    const [item] = items;
    if (!item || items.length > 1) {
      // Halving finds a bad row in a few transactions, and it fails alone.
      const half = Math.ceil(items.length / 2);
      return (await this.apply(items.slice(0, half))) && this.apply(items.slice(half));
    }
    const { around } = this.attempt;
    await this.gate.flush();
    const other = item.rowId === null ? null : await around.ledger.openIntentOn(item.rowId);
    if (other) await settleOpenWrite(around, other.runId, other.item);
    return (await this.write(items)) === 'written';
  }

  flush(): Promise<void> {
    return this.gate.flush();
  }

  private async write(items: readonly Item[]): Promise<Result> {
    const keys = items.map((item) => addressOf(this.target, item.frozen));
    const locked = await this.store.lock(keys);
    const steps = locked.ok ? await this.prepare(items, keys, locked.value) : this.alone(items, locked.refusal);
    const rows = locked.ok ? locked.value : null;
    try {
      if (!steps) return 'apart';
      if (!steps.some(({ to }) => to.state === 'started')) await rows?.rollback();
      const admitted = await this.gate.admit(steps);
      if (typeof admitted === 'string') return admitted;
      const started = admitted.filter(({ state }) => state === 'started');
      if (rows?.landsBy !== undefined && started[0]) return await this.send(started[0], rows, rows.landsBy);
      return rows && started.length > 0 ? await this.commit(started, await rows.commit()) : 'written';
    } finally {
      await rows?.rollback();
    }
  }

  /** Null if a row of several must be rolled back, which takes the others with it. */
  private async prepare(items: readonly Item[], keys: Row[], rows: LockedRows): Promise<Move[] | null> {
    try {
      const steps: Move[] = [];
      let mustRollBack = false;
      for (const [index, item] of items.entries()) {
        const row = rows.rows[index] ?? null;
        const verdict = landedLate(item, row) ?? judge(item, row, this.premises);
        if (!('values' in verdict)) {
          steps.push(verdict);
          continue;
        }
        const written = await rows.write(keys[index] ?? {}, verdict.values);
        if (!written.ok) return this.alone(items, written.refusal);
        const step = landingBy(afterWrite(item, row ?? {}, written.value), rows.landsBy);
        mustRollBack ||= step.to.state !== 'started';
        steps.push(step);
      }
      return mustRollBack && steps.some(({ to }) => to.state === 'started') ? null : steps;
    } catch (error) {
      await rows.rollback();
      throw error;
    }
  }

  private async commit(started: Item[], answer: Answer<unknown>): Promise<Result> {
    if (answer.ok) this.gate.report(started.map(committed));
    // A check that the database leaves until the commit names no row, so each goes again by itself.
    return answer.ok ? 'written' : this.afterRefusal(started, answer.refusal, started.length > 1);
  }

  /** The commit of a target without transactions. Only now does the request go out. */
  private async send(item: Item, rows: LockedRows, landsBy: number): Promise<Result> {
    const { around, run } = this.attempt;
    const answer = await rows.commit().catch((error: unknown) => {
      this.gate.report([unanswered(item, messageOf(error))]);
      throw new Postponed(0);
    });
    if (answer.ok) {
      this.gate.report([confirmed(item, answer.value ?? {})]);
      if (around.ledger.clock() < landsBy) return 'written';
      // A successor may have given this write up by now.
      await this.gate.flush();
      await lookForStrayWrites(around, run.id);
      return 'written';
    }
    const sends = (this.refusedSends.get(item.position) ?? 0) + 1;
    this.refusedSends.set(item.position, sends);
    return this.afterRefusal([item], answer.refusal, answer.refusal.temporary && sends < mostSends);
  }

  private async afterRefusal(started: Item[], refusal: Refusal, goesAgain: boolean): Promise<Result> {
    const fails = refusal.scope === 'item' && !goesAgain;
    this.gate.report(started.map((item) => (fails ? failed(item, refusal.cause) : notWritten(item))));
    if (refusal.scope === 'connection') throw heldUp(tableLabel(this.target.table), refusal);
    for (const item of fails ? [] : await this.reread(started)) if (!(await this.apply([item]))) return 'closed';
    return 'written';
  }

  private async reread(items: readonly Item[]): Promise<Item[]> {
    await this.gate.flush();
    const fresh = await this.attempt.reader.items.at(items.map(({ position }) => position));
    return fresh.filter(({ due, state }) => due !== null && state !== 'started');
  }

  /** A bad row fails alone, so this is null for several. Any other refusal ends the attempt. */
  private alone([item, ...others]: readonly Item[], refusal: Refusal): Move[] | null {
    if (refusal.scope === 'connection') throw heldUp(tableLabel(this.target.table), refusal);
    return item && others.length === 0 ? [failed(item, refusal.cause)] : null;
  }
}
