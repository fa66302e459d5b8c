import { hashOf } from '../digest.js';
import { type Item, type ItemState, queued, settled } from '../run/item.js';
import { type Row, toText } from '../value.js';
import { identifyingContent } from './actions.js';
import { effectOf } from './attempts.js';
import type { EffectFacts } from './facts.js';

/** An item, of whichever run, that has claimed an identity. */
export interface Claim {
  identity: string;
  generation: number;
  runId: string;
  position: number;
  key: string;
  state: ItemState;
}

/** A connection counts by its name, so that a new host or port does not make an old mail a new one. */
export function identityOf(connection: string, content: Row): string {
  if (content.once !== undefined) return hashOf('once', toText(content.once));
  return hashOf(connection, identifyingContent(content));
}

/** What the provider gets to recognise the attempts of one round. */
export function keyOf(ledgerId: string, runId: string, item: Item, round = effectOf(item).round): string {
  return hashOf(ledgerId, runId, item.position, round).slice(0, 32);
}

/** The claims that stand in the way of this item's intent. */
export function rivalsOf(runId: string, item: Item, claims: readonly Claim[]): Claim[] {
  const { generation } = effectOf(item);
  // Within one run, each generation was granted knowing of the others.
  return claims.filter((claim) =>
    claim.runId === runId
      ? claim.generation === generation && claim.position !== item.position
      : claim.generation >= generation,
  );
}

export function originalAmong(claims: readonly Claim[]): Omit<Original, 'next'> | undefined {
  const claim = claims.find(({ state }) => state === 'done') ?? claims[0];
  return claim && { runId: claim.runId, key: claim.key, inDoubt: claim.state !== 'done' };
}

type Original = NonNullable<EffectFacts['duplicateOf']>;

export function asDuplicate(runId: string, item: Item, original: Original): Item {
  const place = original.runId === runId ? 'this run' : `run ${original.runId}`;
  const doubt = original.inDoubt ? ', which may or may not have happened' : '';
  return settled(item, 'duplicate', {
    effect: { ...effectOf(item), duplicateOf: original },
    reason: `the same as item ${original.key} of ${place}${doubt}`,
  });
}

export function isDuplicateOfUnknown(item: Item | null): boolean {
  return item?.state === 'duplicate' && item.effect?.duplicateOf?.inDoubt === true;
}

/** Lets a duplicate happen once more. */
export function grantedAgain(item: Item, revision: number): Item {
  const { duplicateOf, ...effect } = effectOf(item);
  return queued(item, revision, { effect: { ...effect, generation: duplicateOf?.next ?? effect.generation } });
}
