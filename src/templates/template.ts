import type { Json } from '../domain/json.js';
import type { Frozen } from '../domain/run/frozen.js';
import type { Row, Value } from '../domain/value.js';

/** The names that a template may use. */
export interface TemplateShape {
  columns: string[];
  lookups: Record<string, string[]>;
  /** The target's columns; null without a target. */
  current: string[] | null;
  /** The columns of the rows in `items`, which also have the lookups; null if the selection is not grouped. */
  memberColumns: string[] | null;
  params: string[];
  /** In a plan, whose steps' outputs it may name. */
  steps?: boolean;
  /** In a step's input, which is filled in before any run has started. */
  beforeRun?: true;
}

export interface TemplateInput {
  frozen: Frozen;
  params: Row;
  run: { id: string; title: string; startedAt?: string };
  steps?: Record<string, Json>;
}

export interface TemplateOptions {
  /** Every substituted output passes through it once, and the result is always text. */
  escape?: (text: string) => string;
  /** An output that is null or blank is an error, unless it ends in `default`. `inText` spares a lone `{{ }}`. */
  refuseEmpty?: boolean | 'inText';
}

export interface Template {
  /** The columns of the item's row and of `current` that it may read. */
  reads: { row: string[]; current: string[] };
  /** Throws `bad_input` with the cause for this item. */
  render(input: TemplateInput): Value;
}
