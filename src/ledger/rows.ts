import { z } from 'zod';
import { frozenSchema } from '../domain/run/frozen.js';
import { type Change, changeSchema } from '../domain/run/impact.js';
import { type Item, type ItemFacts, itemFactsSchema, itemStateSchema, newItem } from '../domain/run/item.js';
import { type Run, runSchema } from '../domain/run/run.js';
import { turnOf } from '../domain/run/write-order.js';
import type { Tables } from './tables.js';

export function parsed<T>(schema: z.ZodType<T>, json: string): T {
  return schema.parse(JSON.parse(json));
}

const text = z.string();

/** Names every field, so that the compiler notices a new one. */
type Whole<T> = { [Field in keyof Required<T>]: T[Field] };

export function itemFrom(row: Tables['items']): Item {
  const { position, version, due, row_id: rowId } = row;
  const item = newItem({ position, key: parsed(text, row.key), rowId, frozen: parsed(frozenSchema, row.frozen) });
  return Object.assign(item, parsed(itemFactsSchema, row.facts), {
    version,
    due,
    state: itemStateSchema.parse(row.state),
  });
}

export function factsOf(item: Item): string {
  const { wanted, goal, applied, stored, overwritten, written, otherChanges, spared, related, waits } = item;
  const { intent, strays, reason, detail, effect } = item;
  return JSON.stringify({
    wanted,
    goal,
    applied,
    stored,
    overwritten,
    written,
    otherChanges,
    spared,
    related,
    waits,
    intent,
    strays,
    reason,
    detail,
    effect,
  } satisfies Whole<ItemFacts>);
}

export function itemRow(runId: string, item: Item): Tables['items'] {
  return {
    run_id: runId,
    position: item.position,
    key: JSON.stringify(item.key),
    row_id: item.rowId,
    version: item.version,
    state: item.state,
    due: item.due,
    turn: turnOf(item),
    facts: factsOf(item),
    frozen: JSON.stringify(item.frozen),
    effect_id: item.effect?.identity ?? null,
  };
}

/** A proposed change with its item. A newcomer joins the run only if the proposal is accepted. */
export interface ItemChange {
  item: Item;
  change: Change;
  newcomer: boolean;
}

const newcomerSchema = z.object({ key: text, rowId: text.nullable(), frozen: frozenSchema });

export function changeRow(runId: string, draft: number, { item, change, newcomer }: ItemChange): Tables['changes'] {
  return {
    run_id: runId,
    draft,
    position: item.position,
    kind: change.kind,
    conflict: Number(change.conflict !== undefined),
    facts: JSON.stringify(change),
    newcomer: newcomer ? JSON.stringify({ key: item.key, rowId: item.rowId, frozen: item.frozen }) : null,
  };
}

export function changeFrom(row: Tables['changes'], known: Item | undefined): ItemChange {
  const item = known ?? newItem({ position: row.position, ...parsed(newcomerSchema, row.newcomer ?? 'null') });
  return { item, change: parsed(changeSchema, row.facts), newcomer: !known };
}

export interface ListFilter<State> {
  states?: readonly State[];
  /** The id of the last run or plan of the page before. */
  after?: string;
  limit: number;
}

export interface ListedRun {
  run: Run;
  createdAt: string;
  updatedAt: string;
}

export function listedRunFrom(row: Tables['runs']): ListedRun {
  return { run: parsed(runSchema, row.facts), createdAt: row.created_at, updatedAt: row.updated_at };
}
