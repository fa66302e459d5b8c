import type { ReadyCommand } from '../run/command.js';
import type { ChangeKind } from '../run/impact.js';
import type { ItemState } from '../run/item.js';
import type { ItemView } from './item-view.js';
import type { RecordShape } from './records.js';

/** Names a list of a run's items: by their state, or by what the open proposal would do to them. */
export interface ItemFilter {
  state?: ItemState;
  change?: ChangeKind | 'conflict';
}

export interface ItemList {
  title: string;
  total: number;
  /** Pass it to `items` for the whole list. */
  filter: ItemFilter;
  first: ItemView[];
  /** In a dry run, which leaves no items to ask for. Each of `first` then has its identifying fields as `record`. */
  records?: RecordShape;
}

export interface Choice<Command = ReadyCommand> {
  label: string;
  command: Command;
}

/** What every surface shows of a run. All of its text is plain, and may hold users' data. */
export interface Report<Command = ReadyCommand> {
  headline: string;
  facts: string[];
  lists: ItemList[];
  choices: Choice<Command>[];
}

/** A report whose lists have not been read from the ledger yet. */
export type Outline = Omit<Report, 'lists'> & { lists: Omit<ItemList, 'first'>[] };

/** Drops the lines that do not apply. */
export function present<T>(...candidates: (T | false | null | undefined | 0 | '')[]): T[] {
  return candidates.filter((candidate): candidate is T => Boolean(candidate));
}
