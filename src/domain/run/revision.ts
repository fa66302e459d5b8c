import { z } from 'zod';
import { type Condition, matches } from '../condition/index.js';
import type { Row } from '../value.js';
import { type Correction, correctionSchema, scalarSchema } from './correction.js';

/** The job as corrected so far. */
export const revisionSchema = z.object({
  /** Starts with the job's own filter, or with the last one that replaced it. */
  filter: z.array(correctionSchema),
  set: z.record(z.string(), scalarSchema),
  /** Who wrote the corrections that did more than leave items out. */
  correctedBy: z.array(z.string()).optional(),
  /** Who wrote the corrections that made this revision. */
  askedBy: z.array(z.string()).optional(),
});

export type Revision = z.infer<typeof revisionSchema>;

export function revise(revision: Revision, corrections: readonly Correction[]): Revision {
  return corrections.reduce<Revision>(
    (sofar, { set, undo: _, ...rule }) => ({
      filter: rule.where === undefined ? [...sofar.filter, rule] : [rule],
      set: { ...sofar.set, ...set },
    }),
    revision,
  );
}

/** What a list of corrections says of a row: in, out, or nothing. The latest that speaks of it wins. */
export type Verdict = (row: Row) => boolean | undefined;

export function verdictOf(corrections: readonly Correction[], parse: (text: string) => Condition): Verdict {
  const rules: Verdict[] = [];
  const add = (text: string | undefined, onMatch: boolean | undefined, otherwise: boolean | undefined): void => {
    if (text === undefined) return;
    const condition = parse(text);
    rules.unshift((row) => (matches(condition, row) ? onMatch : otherwise));
  };
  for (const correction of corrections) {
    add(correction.where, true, false);
    add(correction.include, true, undefined);
    add(correction.only, undefined, false);
    add(correction.exclude, false, undefined);
    if (correction.excludeAll) rules.unshift(() => false);
  }
  return (row) => {
    for (const rule of rules) {
      const verdict = rule(row);
      if (verdict !== undefined) return verdict;
    }
    return undefined;
  };
}

export function describeCorrection(correction: Correction): string {
  const { where, include, only, exclude, excludeAll, set = {}, undo } = correction;
  return [
    where !== undefined && `select ${where}`,
    include !== undefined && `include ${include}`,
    only !== undefined && `keep only ${only}`,
    exclude !== undefined && `${undo ? 'undo where' : 'exclude'} ${exclude}`,
    excludeAll && 'undo everything',
    ...Object.entries(set).map(([field, value]) => `set ${field} to ${JSON.stringify(value)}`),
  ]
    .filter(Boolean)
    .join(', ');
}
