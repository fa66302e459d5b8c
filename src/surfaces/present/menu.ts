import type { Choice } from '../../domain/report/report.js';
import type { Suggestion } from '../../domain/run/suggestion.js';
import { counted, shorten } from '../../domain/words.js';

/** Picks a suggestion: its text is sent as a message, with the digest that was on show beside it. */
export interface PickCommand {
  type: 'say';
  text: string;
  seen: string;
}

interface Asking<Command> {
  awaiting: { digest: string } | null;
  suggestions: Suggestion[];
  report: { choices: Choice<Command>[] };
}

/** With its count, a label fits the line of a chat's button. */
const longestLabel = 80;

export function picksOf({ awaiting, suggestions }: Asking<unknown>): Choice<PickCommand>[] {
  return suggestions.map(({ text, label, items }) => ({
    label: `${shorten(label, longestLabel)}${items > 0 ? ` (${counted(items, 'item')})` : ''}`,
    command: { type: 'say', text, seen: awaiting?.digest ?? '' },
  }));
}

/** All that a person can choose: the suggestions, and then the decisions. */
export function menuOf<Command>(view: Asking<Command>): Choice<PickCommand | Command>[] {
  return [...picksOf(view), ...view.report.choices];
}
