import type { Move } from '../domain/run/item.js';
import type { Run } from '../domain/run/run.js';
import { breaksConstraint } from './bulk.js';
import { writeMoves } from './moves.js';
import type { Db } from './tables.js';

/** The text that a run was read from or saved as. */
export const storedAs = new WeakMap<Run, string>();

/** A change that was worked out beforehand, from a run as it was last seen. It makes no event. */
export interface Advance {
  from: Run;
  to: Run;
  moves: readonly Move[];
}

/** Commits an advance if the run and the items are still exactly as seen, and otherwise returns false with nothing changed. */
export async function advance(db: Db, now: number, { from, to, moves }: Advance): Promise<boolean> {
  const seen = storedAs.get(from);
  if (seen === undefined) return false;
  const facts = JSON.stringify(to);
  try {
    if (!(await writeMoves(db, to.id, new Date(now).toISOString(), moves, { seen, facts }))) return false;
  } catch (error) {
    if (breaksConstraint(error)) return false;
    throw error;
  }
  storedAs.set(to, facts);
  return true;
}
