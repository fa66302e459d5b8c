import { type Row, type Scalar, toScalar, toText } from '../value.js';

export const sides = ['before', 'after', 'result'] as const;
export type Side = (typeof sides)[number];

/** An item or a line of its journal, as users get it. */
export interface WithValues extends Partial<Record<Side, Record<string, Scalar> | null>> {
  /** By side and field, the spelling of each number that loses digits as a JavaScript number, such as 12.50. */
  digits?: Partial<Record<Side, Record<string, string>>>;
}

export function digitsOf(rows: Partial<Record<Side, Row | null>>): Pick<WithValues, 'digits'> {
  const entries = sides.flatMap((side) => {
    const lossy = Object.entries(rows[side] ?? {})
      .filter(([, value]) => typeof toScalar(value) === 'number' && String(toScalar(value)) !== toText(value))
      .map(([field, value]) => [field, toText(value)]);
    return lossy.length > 0 ? [[side, Object.fromEntries(lossy)]] : [];
  });
  return entries.length > 0 ? { digits: Object.fromEntries(entries) } : {};
}

/** One side's values, with all their digits. */
export function exactValues(view: WithValues, side: Side): Row | null {
  const values = view[side];
  const decimals = Object.entries(view.digits?.[side] ?? {}).map(([field, decimal]) => [field, { decimal }]);
  return values ? { ...values, ...Object.fromEntries(decimals) } : null;
}
