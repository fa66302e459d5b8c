import { differingFields, type Row, storedIn } from '../value.js';
import { lastImage, valuesToWrite } from './images.js';
import type { Item } from './item.js';

/**
 * Halves a batch that was refused, which finds a bad row in a few transactions. Rows that take over each other's values
 * stay together while there is anything else to split: under a deferrable constraint they are valid only together.
 */
export function splitBatch(items: readonly Item[]): Item[][] {
  const groups = linkedGroups(items);
  const units = groups.length > 1 ? groups : items.map((item) => [item]);
  const half = Math.ceil(units.length / 2);
  const first = new Set(units.slice(0, half).flat());
  const parts = [items.filter((item) => first.has(item)), items.filter((item) => !first.has(item))];
  return parts.filter((part) => part.length > 0);
}

function linkedGroups(items: readonly Item[]): Item[][] {
  const changes = items.map((item) => {
    const next = valuesToWrite(item);
    const now = lastImage(item, next);
    const cellsOf = (row: Row): string[] =>
      differingFields(now, next).map((field) => JSON.stringify([field, storedIn(row, field)]));
    return { item, gives: cellsOf(now), takes: cellsOf(next) };
  });
  // A value that several rows give up is not a unique one.
  const givers = new Map<string, Item | null>();
  for (const { item, gives } of changes) for (const cell of gives) givers.set(cell, givers.has(cell) ? null : item);
  const groupOf = new Map(items.map((item) => [item, [item]]));
  for (const { item, takes } of changes) {
    for (const cell of takes) {
      const [own = [], other = []] = [groupOf.get(item), groupOf.get(givers.get(cell) ?? item)];
      const [smaller, larger] = own.length < other.length ? [own, other] : [other, own];
      for (const member of own === other ? [] : smaller) {
        larger.push(member);
        groupOf.set(member, larger);
      }
    }
  }
  return [...new Set(groupOf.values())];
}
