import type { Condition } from '../condition/index.js';
import type { Correction } from '../run/correction.js';
import type { ItemState } from '../run/item.js';
import type { Run } from '../run/run.js';
import type { Row, Scalar } from '../value.js';
import type { MessageContext } from './read-message.js';

export interface SelectedItem {
  row: Row;
  state: ItemState;
  /** False once an accepted correction has left it out. */
  wanted: boolean;
}

/** What a message is read against. */
export interface Selection extends MessageContext, Pick<Run, 'counts' | 'live' | 'approved'> {
  /** The fields that name an item. */
  key: string[];
  /** The values that the run writes. */
  set: Record<string, Scalar>;
  /** Every item, a page at a time. */
  pages(): AsyncIterable<SelectedItem[]>;
  /** Whether the run can take it. */
  fits(correction: Correction): boolean;
  /** How many rows of the source meet it, selected or not. Null if the source cannot tell. */
  countInSource(condition: Condition): Promise<number | null>;
}
