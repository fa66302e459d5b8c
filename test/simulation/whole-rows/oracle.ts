import { isDeepStrictEqual as same } from 'node:util';
import type { Command } from '../../../src/domain/run/command.js';
import type { Correction } from '../../../src/domain/run/correction.js';
import { originalRow } from '../../../src/domain/run/frozen.js';
import type { Item } from '../../../src/domain/run/item.js';
import type { Job } from '../../../src/domain/run/job.js';
import type { Run } from '../../../src/domain/run/run.js';
import { isLive } from '../../../src/domain/run/standing.js';
import { statusOf } from '../../../src/domain/run/status.js';
import { pick } from '../../../src/domain/value.js';
import type { RunReader } from '../../../src/ledger/run-reader.js';
import { valuesFor } from '../rows/catalogue.js';
import { type Assignments, assignmentsIn, corrected, noWish, type Wish } from '../rows/wishes.js';
import type { World } from '../world.js';
import { type Change, nameOf } from './database.js';
import { holds, ownTable, Replay, stepsOf } from './journalled.js';

/** One item of one run. */
interface Line {
  item: Item;
  wish: Wish;
  /** What its writes did to its own row, which comes first, and to others. Empty once that is undone. */
  effect: Change[];
  /** Someone else has changed its row since, or while a write was in doubt. */
  isMeddled: boolean;
  /** Someone else has removed the row that it inserted, or put back the one that it changed. */
  isReverted: boolean;
  /** Nobody wanted it at some time since its last write, so it may be written anew. */
  wasDropped: boolean;
  /** Someone else made its row look as if a write in doubt had gone the other way. By value, no run can tell. */
  isConfounded: boolean;
  /** The place of its last committed write among those of the run. */
  order?: number;
}

const idOf = ({ frozen, intent }: Item): number =>
  Number(intent?.after.id ?? intent?.before.id ?? originalRow(frozen).id);
const isOwn = (change: Change, id: number): boolean => change.table === ownTable && change.id === id;
const differing = ({ before, after }: Change): string[] =>
  Object.keys(before ?? {}).filter((field) => before?.[field] !== after?.[field]);

/** Holds one insert or delete to what people asked of it, by what arrives at the tables. */
export class WholeRowOracle {
  readonly job: Job;
  private readonly world: World;
  private readonly reader: RunReader;
  private set: Assignments;
  private readonly lines = new Map<string, Line>();
  private proposed: { item: Item; isKept: boolean }[] = [];

  /** `set` are the job's values that corrections change. */
  constructor(world: World, reader: RunReader, job: Job, set: Assignments) {
    this.world = world;
    this.reader = reader;
    this.job = job;
    this.set = set;
  }

  /** Returns how many items the commit wrote. */
  async wrote(changes: Change[]): Promise<number> {
    const orderOf = ({ intent }: Item): number => intent?.written?.order ?? 0;
    const items = (await this.started())
      .filter((item) => this.lines.get(item.key)?.order !== orderOf(item))
      .filter((item) => changes.some((change) => isOwn(change, idOf(item))))
      .sort((a, b) => orderOf(a) - orderOf(b));
    const replay = new Replay(changes);
    for (const item of items) {
      const line = this.lines.get(item.key) as Line;
      const entry = (await this.reader.items.journal(item.position)).at(-1);
      const effect = entry?.event === 'intent' ? replay.follow(stepsOf(idOf(item), entry)) : null;
      this.world.check(effect, 'P3', `item ${item.key} of ${this.reader.id} has a false intent`, entry);
      const own = effect?.find((change) => isOwn(change, idOf(item)));
      if (!effect || !own) continue;
      const others = effect.filter((change) => change !== own);
      this.seeChanges(effect, line);
      if (line.wish.wanted) this.checkWrite(line, own, others);
      else this.checkUndo(line, own, others);
      Object.assign(line, { order: orderOf(item), isMeddled: false, isReverted: false, wasDropped: !line.wish.wanted });
    }
    const unexplained = replay.unexplained.map(nameOf).join();
    this.world.check(!unexplained, 'P3', `${this.reader.id} changed ${unexplained} with no intent in the journal`);
    if (items.length > 1) this.world.count('batch committed');
    return items.length;
  }

  private checkWrite(line: Line, own: Change, others: Change[]): void {
    const { item, wish, effect } = line;
    const { before, after } = own;
    const stands = effect.length > 0 && !(line.isReverted && line.wasDropped);
    const [last] = stands ? effect : [];
    if (!before || !after) this.check(!stands, 'P8', line, `was ${after ? 'inserted' : 'deleted'} twice`);
    if (this.job.insert) {
      const asked = { ...wish.goal, origin: `${this.reader.id} ${item.key}` };
      this.check(wish.goal && holds(after, asked), 'P4', line, 'got values that nobody asked for', after);
      this.check(others.length === 0, 'P4', line, 'changed other rows', others);
      const found = last?.before === null ? [last.after] : [originalRow(item.frozen), last?.after];
      const isSeen = differing(own).every((field) => found.some((row) => row?.[field] === before?.[field]));
      this.check(!before || isSeen, 'P3', line, "lost someone else's change", own);
      this.check(!before || last || this.job.insert.onConflict === 'update', 'P4', line, 'overwrote a row');
      this.world.count(
        before ? (last ? 'redo write' : 'upsert') : `insert with ${item.frozen.newKey ? 'a' : 'no'} key`,
      );
    } else {
      this.check(!after && same(before, item.frozen.row), 'P3', line, "lost someone else's change", own);
      this.check(others.length === 0 || this.job.delete?.cascade, 'P4', line, 'cascaded unasked', others);
      const taken = others.filter(({ table, after: left }) => table === ownTable && !left);
      const spared = taken.find(({ id }) => this.lines.has(String(id)));
      this.check(!spared, 'P4', line, 'took another item along', spared);
      this.world.count(others.length > 0 ? 'cascade' : 'plain delete');
      if (taken.length > 0) this.world.count('cascade within a table');
      if (others.some(({ after: left }) => left)) this.world.count('reference set to null');
    }
    line.effect = [last && before && after ? this.merged(last, own) : own, ...others];
  }

  /** Two updates of one row as one, without what others did between them. */
  private merged(first: Change, second: Change): Change {
    const fields = differing(second);
    const after = { ...first.after, ...pick(second.after ?? {}, fields) };
    const fresh = fields.filter((field) => !differing(first).includes(field));
    return { ...first, before: first.before && { ...first.before, ...pick(second.before ?? {}, fresh) }, after };
  }

  /** An undo finds each row as the write left it, and leaves it as the write found it. */
  private checkUndo(line: Line, own: Change, others: Change[]): void {
    const reversed = [own, ...others];
    const names = (changes: Change[]): string[] => changes.map(nameOf).sort();
    this.check(same(names(reversed), names(line.effect)), 'P3', line, 'was undone in other rows', reversed);
    for (const change of line.effect) {
      const undo = reversed.find((one) => nameOf(one) === nameOf(change));
      const fields = change.before && change.after ? differing(change) : null;
      const part = (row: Change['before'] = null) => (fields && row ? pick(row, fields) : row);
      this.check(same(part(undo?.before), part(change.after)), 'P3', line, "lost someone else's change", undo);
      const isExact =
        same(part(undo?.after), part(change.before)) && (!fields || same(undo && differing(undo), fields));
      this.check(isExact, 'P3', line, 'was not restored exactly', undo);
    }
    this.world.count(
      `undo of ${others.length > 0 ? 'a cascade' : own.after ? (own.before ? 'an upsert' : 'a delete') : 'an insert'}`,
    );
    line.effect = [];
  }

  async otherWrote(changes: Change[]): Promise<void> {
    this.seeChanges(changes);
    const inDoubt = await this.reader.items.page({ limit: 10_000 });
    for (const item of inDoubt.filter(({ intent, applied }) => intent || same(applied, {}))) {
      const line = this.lines.get(item.key);
      const change = changes.find((one) =>
        isOwn(one, item.intent ? idOf(item) : Number(item.stored?.id ?? idOf(item))),
      );
      if (!line || !change) continue;
      line.isMeddled = true;
      this.world.count('outside write to a row in doubt');
      const hasLanded = item.intent ? line.order === item.intent.written?.order : line.effect.length > 0;
      const lookAlike = hasLanded ? item.intent?.before : (item.intent?.after ?? item.stored);
      if (!lookAlike || !holds(change.after, lookAlike)) continue;
      this.world.count('look-alike of a write in doubt');
      line.isConfounded = true;
    }
  }

  private seeChanges(changes: Change[], writer?: Line): void {
    for (const line of this.lines.values()) {
      const [own] = line.effect;
      const change = own && changes.find((one) => isOwn(one, own.id));
      if (!own || !change || line === writer) continue;
      line.isMeddled = true;
      const original = own.before && own.after ? pick(own.before, differing(own)) : own.before;
      if (original ? holds(change.after, original) : !change.after) line.isReverted = true;
      // An edit leaves an inserted row standing.
      else if (!original && !line.isReverted) line.isMeddled = false;
      if (!original && !change.before) this.world.count('key used again');
    }
  }

  /** Undefined where the run cannot know: until it reads the row, it does not see what someone else has done. */
  private stands({ effect, isMeddled, isConfounded }: Line): boolean | undefined {
    return isMeddled || isConfounded ? undefined : effect.length > 0;
  }

  async checkStanding(run: Run): Promise<void> {
    const open = run.counts.started > 0 ? (await this.started()).map(({ key }) => key) : [];
    const shown = [...this.lines].map(([key, line]) => (open.includes(key) ? undefined : this.stands(line)));
    const [least, most] = [shown.filter(Boolean).length, shown.filter((is) => is !== false).length];
    const { live } = statusOf(run);
    if (least === most && most > 0) this.world.count('exact live');
    this.world.check(least <= live && live <= most, 'P9', `${run.id} says ${live} live, not ${least} to ${most}`);
  }

  async checkAtRest(run: Run, items: Item[]): Promise<void> {
    if (run.state === 'aborted' && !run.approved) return;
    if (this.lines.size === 0)
      for (const item of items) this.lineOf(item).wish = { wanted: true, goal: valuesFor(this.set, item.frozen.row) };
    this.world.check(items.length === this.lines.size, 'P7', `${run.id} has items that nobody selected, or lacks some`);
    for (const item of items) this.checkItem(item, run);
    if (!run.proposal) return;
    const changes = await this.reader.items.changes(run.proposal.draft, { limit: 10_000 });
    this.proposed = [...items, ...changes.filter(({ newcomer }) => newcomer).map(({ item }) => item)].map((item) => {
      const kind = changes.find((change) => change.item.key === item.key)?.change.kind ?? 'keep';
      return {
        item,
        isKept: !['keep', 'drop'].includes(kind) && (item.applied !== null || item.state === 'unchanged'),
      };
    });
  }

  private checkItem(item: Item, run: Run): void {
    const line = this.lineOf(item);
    const { wish, effect, isMeddled } = line;
    const [own] = effect;
    const isAsBefore = !own || line.isReverted;
    const isAsWished = wish.wanted && (this.job.delete || (wish.goal && holds(own?.after ?? null, wish.goal)));
    const truths: Partial<Record<Item['state'], unknown>> = {
      pending: isAsBefore && wish.wanted,
      done: own && (item.due !== null || isAsWished),
      unchanged: isAsBefore && wish.wanted && this.job.insert?.onConflict,
      excluded: isAsBefore && !wish.wanted,
      undone: isAsBefore && !wish.wanted,
      skipped: isAsBefore,
      conflict: own || isMeddled || item.stored,
      failed: wish.wanted || !isAsBefore || isMeddled,
    };
    this.check(truths[item.state], 'P7', line, `is called ${item.state}`, { ...line, item });
    this.check(isLive(item) === (this.stands(line) ?? isLive(item)), 'P9', line, `has live: ${isLive(item)}`, item);
    const isOwed = !wish.wanted && this.stands(line);
    this.check(!isOwed || statusOf(run).owed.undo > 0, 'P9', line, 'is owed an undo, and the run does not say so');
    if (item.reason?.includes('to it now')) this.world.count('undo refused for a referrer');
    if (item.reason?.includes('has its key now')) this.world.count('undo refused for a taken key');
  }

  decided({ type, ...command }: Command, corrections: Correction[]): void {
    if (type !== 'accept') return;
    const keepDone = 'keepDone' in command && command.keepDone;
    for (const { item, isKept } of this.proposed) {
      const line = this.lineOf(item);
      const next = corrected(line.wish, item.frozen.row, this.set, corrections);
      if (next && !(keepDone && isKept)) line.wish = next;
      line.wasDropped ||= !line.wish.wanted;
    }
    this.set = { ...this.set, ...assignmentsIn(corrections) };
  }

  private lineOf(item: Item): Line {
    const untouched = { isMeddled: false, isReverted: false, wasDropped: false, isConfounded: false };
    const line = this.lines.get(item.key) ?? { item, wish: noWish, effect: [], ...untouched };
    this.lines.set(item.key, line);
    return line;
  }

  private started(): Promise<Item[]> {
    return this.reader.items.page({ state: 'started', limit: 100 });
  }

  private check(truth: unknown, promise: string, line: Line, complaint: string, evidence?: unknown): void {
    if (!line.isConfounded)
      this.world.check(truth, promise, `item ${line.item.key} of ${this.reader.id} ${complaint}`, evidence);
  }
}
