import type { Store } from '../../domain/connector.js';
import { type Target, tableLabel, targetOf } from '../../domain/run/definition.js';
import { addressOf } from '../../domain/run/images.js';
import type { Item } from '../../domain/run/item.js';
import { requireColumns } from '../../domain/run/missing-columns.js';
import { landedLate, lateWritesBeforeBlock, readBack } from '../../domain/run/sent-write.js';
import { stopAs } from '../../domain/run/transitions.js';
import { inferred, intentOf } from '../../domain/run/write.js';
import { isNoRow } from '../../domain/value.js';
import type { Resources } from '../attempt.js';
import { recordOutcome } from '../attempt.js';
import { heldUp, Postponed } from '../interruptions.js';

const readBackEveryMs = 1000;

/**
 * Settles a write whose writer has not reported. The item must have been read before this call: then the row's lock
 * proves that the writer's transaction is over, and the item's version that no later write of ours is mistaken for it.
 * Where there is no lock, only time can tell, so this throws `Postponed` while the write may still land.
 */
export async function settleOpenWrite(resources: Resources, runId: string, item: Item): Promise<void> {
  await settleIn(await placeOf(resources, runId), item);
}

interface Place {
  ledger: Resources['ledger'];
  runId: string;
  target: Target;
  table: Store;
}

async function placeOf({ ledger, connections }: Resources, runId: string): Promise<Place> {
  const target = targetOf(await ledger.read(runId).definition());
  return { ledger, runId, target, table: await connections.table(target.table) };
}

async function settleIn({ ledger, runId, target, table }: Place, item: Item): Promise<void> {
  const readAt = ledger.clock();
  const { before, after } = intentOf(item);
  const locked = await table.lock([addressOf(target, item)], isNoRow(before) ? 'insert' : 'fields');
  if (!locked.ok && locked.refusal.scope === 'connection') throw heldUp(tableLabel(target.table), locked.refusal);
  // A key that has come to match several rows no longer names ours.
  const row = locked.ok ? (locked.value.rows[0] ?? null) : null;
  if (locked.ok) await locked.value.rollback();
  requireColumns(target.table, row, Object.keys(isNoRow(after) ? before : after));
  const identity = { ...target, hidesRows: table.hidesRows };
  const step =
    item.intent?.landsBy === undefined ? inferred(item, row, identity) : readBack(item, row, readAt, identity);
  if (!step) throw new Postponed(readBackEveryMs);
  await ledger.change(runId, async (tx) => {
    const strays = (await recordOutcome(tx, step))?.strays?.length ?? 0;
    if (step.entry.event !== 'not_written' || strays === 0 || strays % lateWritesBeforeBlock > 0) return;
    const cause = `${strays} writes of item ${item.key} got no answer and do not show${item.detail ? `: ${item.detail}` : ''}`;
    if (tx.run.state === 'running') tx.run = stopAs(tx.run, 'blocked', cause);
  });
}

export async function settleOpenWrites(resources: Resources, runId: string): Promise<void> {
  for await (const items of resources.ledger.read(runId).items.pages(100, 'started')) {
    const place = await placeOf(resources, runId);
    for (const item of items) await settleIn(place, item);
  }
}

/**
 * Looks whether writes that were given up have landed since. The report goes on naming those that have not, so a
 * target that cannot be read costs only this look.
 */
export async function lookForLateWrites({ ledger, connections }: Resources, runId: string): Promise<void> {
  const reader = ledger.read(runId);
  const target = targetOf(await reader.definition());
  const table = await connections.table(target.table).catch(() => null);
  for await (const item of reader.items.withLateWrites()) {
    if (item.state === 'started') continue;
    const read = await table?.lock([addressOf(target, item)]).catch(() => null);
    if (!read || (!read.ok && read.refusal.scope === 'connection')) return;
    if (!read.ok) continue;
    await read.value.rollback();
    const step = landedLate(item, read.value.rows[0] ?? null);
    if (step) await ledger.change(runId, (tx) => tx.move(step));
  }
}
