// Whether a row that others refer to may be deleted. The preview and the write ask the same question.
import type { LockedRows } from '../../domain/connector.js';
import { limits } from '../../domain/limits.js';
import { type Definition, rowIdIn, targetOf } from '../../domain/run/definition.js';
import type { Item } from '../../domain/run/item.js';
import type { Row } from '../../domain/value.js';
import { counted, number } from '../../domain/words.js';
import type { Attempt } from '../attempt.js';
import { fieldsSetBy, type Reached, type References } from './references.js';

/** What the delete of one row would do. */
export interface Cascade {
  root: Reached;
  /** The rows that it would take along, or set the reference of. */
  others: Reached[];
  /** Items of the run that refer to it, and are to be deleted before it. They are not among `others`. */
  first: Item[];
  /** Why it may not be done. */
  problem: string | null;
}

/** `isAhead` tells whether an item of the run will still be deleted. `unlisted` are those that the ledger lacks as yet. */
export async function cascadeOf(
  { reader }: Attempt,
  definition: Definition,
  references: References,
  row: Row,
  {
    isAhead,
    within,
    unlisted,
  }: { isAhead(item: Item): boolean; within?: LockedRows; unlisted?: Map<string | null, Item> },
): Promise<Cascade> {
  const rowIdOf = (reached: Reached): string => rowIdIn(targetOf(definition), reached.row);
  const items = new Map<string | null, Item | undefined>();
  const itemOf = (reached: Reached): Item | undefined =>
    references.isOfTarget(reached) ? (unlisted?.get(rowIdOf(reached)) ?? items.get(rowIdOf(reached))) : undefined;
  const goesFirst = (reached: Reached): boolean => [itemOf(reached)].some((item) => item && isAhead(item));
  const ahead = async (rows: Reached[]): Promise<Reached[]> => {
    const unseen = rows.map(rowIdOf).filter((rowId) => !items.has(rowId));
    for (const rowId of unseen) items.set(rowId, undefined);
    for (const item of await reader.items.onRows(unseen)) items.set(item.rowId, item);
    return rows.filter(goesFirst);
  };
  const [root, ...reached] = await references.reach(row, ahead, within);
  if (!root) throw new Error('A delete reaches at least its own row.');
  const first = (await ahead(reached.filter((one) => references.isOfTarget(one)))).flatMap((one) => itemOf(one) ?? []);
  const others = reached.filter((one) => !goesFirst(one));
  const spared = others.filter(({ goes }) => goes).flatMap((one) => itemOf(one) ?? []);
  return { root, others, first, problem: problemOf(references, root, others, spared) };
}

function problemOf(references: References, root: Reached, others: Reached[], [spared]: Item[]): string | null {
  if (others.length === 0) return null;
  if (!references.cascades) return `${referToIt(others)}; delete those first, or let the delete cascade`;
  if (others.length > limits.referringRows || JSON.stringify(others.map(({ row }) => row)).length > limits.itemBytes) {
    const limit = `${number(limits.referringRows)} rows or ${number(limits.itemBytes)} bytes`;
    return `the rows that refer to it are over the limit of ${limit} for one item; delete those in a run of their own first`;
  }
  for (const { reference, reached } of [root, ...others].flatMap(({ referrers }) => referrers)) {
    const { name } = reached.table.shape;
    if (reference.barred) return `a row of ${name} refers to it. ${reference.barred}`;
    const losesKey = !reached.goes && fieldsSetBy(reference).some((field) => Object.hasOwn(reached.key, field));
    if (losesKey) return `${name} has no key, so an undo could not tell which of its rows referred to it`;
  }
  return spared ? `it would take along item ${spared.key}, which is ${spared.state} and so must stay` : null;
}

export function countByTable(rows: readonly Reached[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const { table } of rows) counts.set(table.shape.name, (counts.get(table.shape.name) ?? 0) + 1);
  return Object.fromEntries(counts);
}

export function referToIt(rows: readonly Reached[]): string {
  const parts = Object.entries(countByTable(rows)).map(([table, count]) => `${counted(count, 'row')} of ${table}`);
  const atLeast = rows.length > limits.referringRows ? 'at least ' : '';
  return `${atLeast}${parts.join(' and ')} ${rows.length === 1 ? 'refers' : 'refer'} to it`;
}
