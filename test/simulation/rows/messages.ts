import type { Correction } from '../../../src/domain/run/correction.js';
import type { Random } from '../random.js';
import type { Words } from '../scenario.js';
import { assignments, conditions } from './catalogue.js';

/** A message with what its writer meant, which the ledger never sees. */
interface Meant extends Words {
  meaning: Correction | null;
}

const meanings = new Map<string, Correction | null>();

function worded({ meaning, ...words }: Meant): Words {
  meanings.set(words.text, meaning);
  return words;
}

export function meaningsOf(messages: readonly Words[]): Correction[] {
  const meant = messages.flatMap(({ text }) => meanings.get(text) ?? []);
  return meant.filter((earlier, index) => !meant.slice(index + 1).some((later) => replaces(later, earlier)));
}

/** `only` takes the place of an open `where` of the same condition, or of an open `only` of a value of the same field. */
function replaces({ only, undo }: Correction, earlier: Correction): boolean {
  // All messages are one person's.
  if (undo) return earlier.undo === true;
  const fieldOf = (condition = ''): string | undefined => /^(\w+) (?:= [^ ]+|in \(.*\))$/.exec(condition)?.[1];
  return only !== undefined && (only === earlier.where || (fieldOf(only) ?? false) === fieldOf(earlier.only));
}

export const undoAll = worded({ text: 'undo all', meaning: { excludeAll: true, undo: true } });

/** Either typed, as with `say`, or with its correction attached, as with `amend` and `undo`. */
export function randomMessage(random: Random): Words {
  const condition = random.pick(Object.keys(conditions));
  const set = random.pick(assignments);
  const amend = (meaning: Correction): Words => worded({ text: JSON.stringify(meaning), correction: meaning, meaning });
  const either = (verb: string, meaning: Correction): Words =>
    random.chance(0.5) ? amend(meaning) : worded({ text: `${verb} ${condition}`, meaning });
  return random.pick([
    () => worded({ text: 'hold on, is this right?', meaning: null }),
    () => either('exclude', { exclude: condition }),
    () => either('only', { only: condition }),
    () => either('include', { include: condition }),
    () => either('include', { include: condition }),
    () => either('where', { where: condition }),
    () => either('undo where', { exclude: condition, undo: true }),
    () => amend({ set }),
    () => amend({ set }),
    () => amend({ exclude: condition, set }),
    () => undoAll,
  ])();
}
