import { roundIsInDoubt } from '../effect/facts.js';
import type { Json } from '../json.js';
import type { Change, ChangeKind } from '../run/impact.js';
import { type Item, type ItemState, originalValues } from '../run/item.js';
import { isLive } from '../run/standing.js';
import { pick, type Row, type Scalar, toScalars } from '../value.js';

export interface ItemView {
  key: string;
  state: ItemState;
  /** Its write or effect stands at the target, whatever its state. */
  live: boolean;
  before: Record<string, Scalar> | null;
  /** What the target holds after our write; for an item not yet written, what it is to hold. */
  after: Record<string, Scalar> | null;
  reason: string | null;
  /** More about the reason, in words. */
  detail: string | null;
  /** The values that a request keeps from its answer. */
  result: Record<string, Scalar> | null;
  /** What a task returned, as it was. `result` has its fields. */
  output?: Json;
  /** For an effect: the provider's id, or the receipt that a person named. */
  receipt?: string | null;
  /** In a list of a proposal's changes: what accepting would do. `before` is then what the row holds now. */
  change?: ChangeKind;
}

const shown = (row: Row | null): Record<string, Scalar> | null => row && toScalars(row);

/** `fields` are those that the run sets. */
export function viewOf(item: Item, fields: readonly string[]): ItemView {
  const after = item.state === 'pending' || item.state === 'started' ? item.goal : (item.stored ?? item.goal);
  return {
    key: item.key,
    state: item.state,
    live: isLive(item),
    before:
      fields.length > 0 && item.frozen.current !== null
        ? shown(originalValues(item, after ? Object.keys(after) : fields))
        : null,
    after: shown(after),
    reason: item.reason ?? null,
    detail: item.detail ?? null,
    result: null,
  };
}

/** `fields` are those of the content. */
export function viewOfEffect(item: Item, fields: readonly string[]): ItemView {
  const { key, state, goal, reason, detail, effect, due } = item;
  const isRepeated = state === 'unknown' && due !== null && effect && !roundIsInDoubt(effect);
  const receipt = state === 'done' ? effect?.receipt : undefined;
  const lookUp = state === 'unknown' ? effect?.lookUp : undefined;
  return {
    key,
    state,
    live: isLive(item),
    before: null,
    after: shown(goal && pick(goal, fields)),
    reason:
      reason === undefined ? null : [reason, lookUp, isRepeated && 'a repeat was asked for'].filter(Boolean).join('; '),
    detail: detail ?? null,
    result: shown(receipt?.result ?? null),
    receipt: receipt?.ref ?? null,
  };
}

export function viewOfChange(item: Item, { kind, rendering, conflict }: Change, fields: readonly string[]): ItemView {
  const goal = rendering && 'goal' in rendering ? rendering.goal : null;
  const after = kind === 'undo' ? originalValues(item, Object.keys(item.stored ?? {})) : goal;
  const now = { ...originalValues(item, after ? Object.keys(after) : fields), ...item.stored };
  return {
    ...viewOf(item, fields),
    before: fields.length > 0 ? shown(now) : null,
    after: shown(after),
    reason: conflict ?? (rendering && 'problem' in rendering ? rendering.problem : null),
    detail: null,
    change: kind,
  };
}
