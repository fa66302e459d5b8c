// What a table shows beside the keys, so that a person knows which record an item is, and can point at its values.
import type { Column } from '../column.js';
import { type Definition, itemColumns } from '../run/definition.js';
import { type Frozen, flatten } from '../run/frozen.js';
import type { Preview } from '../run/preview.js';
import type { Revision } from '../run/revision.js';
import { computedReader } from '../sql/computed.js';
import { fieldOf, type Scalar, toText } from '../value.js';
import { shorten } from '../words.js';

export interface RecordShape {
  /** What the run does to a row. Null for effects. */
  action: 'update' | 'insert' | 'delete' | null;
  /** The fields that best tell which record an item is, the best first. */
  identifying: string[];
  /** The values or templates that a correction can replace. One that a pasted statement worked out has no `source`. */
  newValues: { field: string; source?: Scalar }[];
}

const longestValue = 2000;
const mostIdentifying = 3;

const nameLike = /name|title|titel|subject|mail|company|firma|customer|kunde|client|müşteri|nom|^(ad|isim)$/i;
const stateLike = /status|state|stage|durum|estado|statut|état/i;
const idLike = /(^|[_. -])(id|nr|no|uuid|key)$/i;

/** The item's fields when it was selected, as text. */
export function recordOf(definition: Definition): (frozen: Frozen) => Record<string, string | null> {
  const fields = itemColumns(definition).map(({ name }) => name);
  return (frozen) => {
    const row = flatten(frozen);
    const values = fields.map((field) => [field, fieldOf(row, field)] as const);
    return Object.fromEntries(
      values.map(([field, value]) => [field, value === null ? null : shorten(toText(value), longestValue)]),
    );
  };
}

/** `written` are the fields that the items show already, as their before and after. */
export function recordShapeOf(
  definition: Definition,
  { set }: Revision,
  preview: Preview | null,
  written: readonly string[],
): RecordShape {
  const { target, groupBy, source } = definition;
  // A delete shows every field, and these then come first.
  const showsWritten = target?.change ? target.change === 'insert' : target?.isSource;
  const shown = [...(groupBy ?? source.key), ...(showsWritten ? written : [])];
  const varying = preview?.breakdown.map(({ field }) => field) ?? [];
  const keys = [...(target?.key ?? []), ...(target?.rowKey ?? [])];
  return {
    action: target ? (target.change ?? 'update') : null,
    identifying: identifying(
      itemColumns(definition).filter(({ name }) => !shown.includes(name)),
      varying,
    ),
    newValues: Object.entries(set)
      .filter(([field]) => !keys.includes(field))
      .map(([field, source]) => (computedReader(String(source)) ? { field } : { field, source })),
  };
}

/** One name and one status come before a second name. Other text follows, first what the breakdown shows. */
function identifying(columns: Column[], varying: string[]): string[] {
  const readable = columns.filter(({ kind }) => kind !== 'bytes' && kind !== 'uuid' && kind !== 'other');
  const plain = readable.filter(({ name }) => !idLike.test(name) && !/[a-z]I[dD]$/.test(name));
  const texts = plain.filter(({ kind }) => kind === 'text' || kind === 'any');
  const names = texts.filter(({ name }) => nameLike.test(name));
  const ranked = [
    ...names.slice(0, 1),
    ...plain.filter(({ name }) => stateLike.test(name)).slice(0, 1),
    ...names,
    ...texts.filter(({ name }) => varying.includes(name)),
    ...texts,
    ...plain,
    ...readable,
  ];
  return [...new Set(ranked.map(({ name }) => name))].slice(0, mostIdentifying);
}
