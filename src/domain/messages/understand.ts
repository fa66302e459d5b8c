import { type Correction, commandsOf } from '../run/correction.js';
import { type Reading, readMessage, type Search } from './read-message.js';
import { withdrawal } from './remarks.js';
import { supersedes } from './replacing.js';
import { respelled } from './respell.js';
import { withPlainNumbers, withThousands } from './rewrite.js';
import type { Selection } from './selection.js';
import { wordsIn } from './spelling.js';
import { statesIn } from './suggest/clues.js';
import { instead } from './suggest/guess.js';
import type { Option } from './suggest/options.js';

export type Understanding = Reading & {
  /** It can be read in two ways, so no model is to choose between them. */
  isAmbiguous?: true;
  /** What to suggest, if that is known without a search. */
  options?: Option[];
};

const retraction =
  /^\W*(?:(?:oh|oops|wait)\W+)?(?:sorry|no|actually|my bad|my mistake|i meant)\b(?!.*\b(?:also|too)\b)/is;

/**
 * Reads a message without a model, and withholds a correction that its writer may not have meant.
 * `open` is the writer's last correction that is not accepted yet.
 */
export async function understand(text: string, selection: Selection, open?: Correction): Promise<Understanding> {
  if (open && !open.undo && /^\s*undo[.!\s]*$/i.test(text)) {
    const writes = { text: 'undo all', label: 'Undo all that the run has written', items: selection.live };
    return ambiguous('it may mean the correction, or what the run has written', [
      { text: withdrawal, label: 'Withdraw the correction', items: 0 },
      ...(selection.live > 0 ? [writes] : []),
    ]);
  }
  const first = readMessage(text, selection);
  const reading = first.kind === 'search' ? await searched(first, selection) : first;
  if (reading.kind === 'unclear') return reading;
  const { correction } = reading;
  const command = commandsOf(correction).join(' ');
  const offer = (said: string): Option => (reading.replaces ? instead(optionFor(said)) : optionFor(said));

  // A number to set is no longer as it was written.
  const written = correction.set ? text.trim().replace(/^instead\W+/i, '') : command;
  if (withThousands(written) !== written) {
    const readings = [withThousands(written), withPlainNumbers(written)];
    return ambiguous('its point may part thousands, or begin a fraction', readings.map(offer));
  }
  const [state] = first.kind === 'search' ? statesIn(wordsIn(text), selection) : [];
  if (state && isBareValue(state, text, command)) {
    return ambiguous(`"${state}" is a value in the rows, and also a state of this run's items`);
  }
  const narrows = correction.exclude ?? correction.only;
  if (open && narrows && !open.set && retraction.test(text) && !supersedes(correction, open, selection)) {
    const both = { ...optionFor(command), label: `${optionFor(command).label}, as well` };
    return ambiguous('it may replace the last correction, or add to it', [instead(optionFor(command)), both]);
  }
  const spelling = first.kind === 'search' ? null : await inOtherSpelling(correction, selection);
  if (!spelling) return reading;
  if (spelling.hitsSome || !narrows) return { ...reading, options: [optionFor(spelling.text)] };
  return ambiguous(`no item holds ${spelling.missing.map((value) => `"${value}"`).join(' or ')}`, [
    offer(spelling.text),
  ]);
}

function ambiguous(why: string, options?: Option[]): Understanding {
  return { kind: 'unclear', why, isAmbiguous: true, options };
}

async function searched(search: Search, selection: Selection): Promise<Reading> {
  for await (const items of selection.pages()) for (const { row } of items) search.see(row);
  return search.conclude();
}

/** Whether the word is the value that was found, with neither quotes nor its field to say so. */
function isBareValue(word: string, text: string, command: string): boolean {
  const [, field = '', value = ''] = /^\w+ (.*) = '(.*)'$/s.exec(command) ?? [];
  const said = wordsIn(text).map((one) => one.text);
  const namesField = wordsIn(field).every((part) => said.includes(part.text));
  return value.toLowerCase() === word && !namesField && !new RegExp(`["'“‘]${word}`, 'i').test(text);
}

/** The correction as a message with the selection's own spelling, if it names a value that no item holds. */
export async function inOtherSpelling(
  correction: Correction,
  selection: Selection,
): Promise<{ text: string; missing: string[]; hitsSome: boolean } | null> {
  const part = (['exclude', 'only', 'include', 'where'] as const).find((name) => correction[name] !== undefined);
  if (!part || commandsOf(correction).length > 1) return null;
  const found = await respelled(correction[part] ?? '', selection);
  return found && { ...found, text: commandsOf({ ...correction, [part]: found.condition }).join() };
}

const verbs: Record<string, string> = {
  exclude: 'Leave out where',
  only: 'Keep only where',
  undo: 'Undo where',
  include: 'Add where',
  where: 'Replace the filter with',
  set: 'Set',
};

/** `command` is a correction in its exact form. */
export function optionFor(command: string): Option {
  return { text: command, label: command.replace(/^[a-z]+/i, (verb) => verbs[verb.toLowerCase()] ?? verb) };
}
