import type { Json } from '../domain/json.js';
import type { Path } from '../domain/json-path/path.js';
import { type Frozen, originalRow } from '../domain/run/frozen.js';
import { fieldOf, type Row } from '../domain/value.js';
import { spend, stepsPerElement } from './budget.js';
import { Fields, spendOn, toOperand } from './operand.js';
import type { Template, TemplateInput, TemplateShape } from './template.js';

export type ReadRow = keyof Template['reads'];

/** What is known of an expression before any item is seen. */
export type Kind =
  | { is: 'value' | 'unknown' }
  /** One value, until a path or a filter takes it as JSON. */
  | { is: 'document'; column: Path['column']; isOwn: boolean }
  | { is: 'list'; of: Kind }
  | { is: 'fields'; fields: ReadonlyMap<string, Kind>; row?: ReadRow };

/** A name that a template can start from. */
export interface Root {
  kind: Kind;
  isColumn?: true;
  read(input: TemplateInput): unknown;
}

export const oneValue: Kind = { is: 'value' };
export const unknownKind: Kind = { is: 'unknown' };

export function fieldsKind(
  names: Iterable<string>,
  row?: ReadRow,
  kindOf = (_: string): Kind => oneValue,
): Kind & { is: 'fields' } {
  return { is: 'fields', fields: new Map([...names].map((name) => [name, kindOf(name)])), row };
}

function kindsIn({ jsonTypes }: TemplateShape, owner: string): (column: string) => Kind {
  const isOwn = owner === 'item';
  return (column) => {
    const type = jsonTypes?.get(`${owner}.${column}`);
    if (type === undefined) return oneValue;
    return { is: 'document', column: { name: isOwn ? column : `${owner}.${column}`, type }, isOwn };
  };
}

/** Later names hide earlier ones: a column called `run` is `item.run`. */
export function rootsOf(shape: TemplateShape): ReadonlyMap<string, Root> {
  const roots = new Map<string, Root>();
  const addRow = (
    name: string,
    columns: string[],
    rowOf: (input: TemplateInput) => Row | null,
    row?: ReadRow,
  ): void => {
    const names = new Set(columns);
    roots.set(name, {
      kind: fieldsKind(columns, row, kindsIn(shape, name)),
      read: (input) => view(names, rowOf(input)),
    });
  };
  for (const name of shape.columns) {
    roots.set(name, {
      kind: kindsIn(shape, 'item')(name),
      isColumn: true,
      read: ({ frozen }) => toOperand(fieldOf(frozen.row, name)),
    });
  }
  for (const [name, columns] of Object.entries(shape.lookups))
    addRow(name, columns, ({ frozen }) => lookupOf(frozen, name));
  addRow('item', shape.columns, ({ frozen }) => frozen.row, 'row');
  addRow('params', shape.params, ({ params }) => params);
  addRow('run', shape.beforeRun ? ['id', 'title'] : ['id', 'title', 'startedAt'], ({ run }) => run);
  if (shape.steps) roots.set('steps', { kind: unknownKind, read: ({ steps = {} }) => fromJson(steps) });
  if (shape.current) addRow('current', shape.current, ({ frozen }) => originalRow(frozen), 'current');
  if (shape.memberColumns) roots.set('items', membersRoot(shape.memberColumns, shape));
  return roots;
}

function membersRoot(columns: string[], shape: TemplateShape): Root {
  const lookupNames = new Map(Object.entries(shape.lookups).map(([name, fields]) => [name, new Set(fields)]));
  const fields = new Map(fieldsKind(columns, undefined, kindsIn(shape, 'item')).fields);
  for (const [name, names] of lookupNames) fields.set(name, fieldsKind(names, undefined, kindsIn(shape, name)));
  const memberNames = new Set(fields.keys());
  const memberView = (member: Frozen): Fields =>
    new Fields(memberNames, (name) => {
      const names = lookupNames.get(name);
      return names ? view(names, lookupOf(member, name)) : toOperand(fieldOf(member.row, name));
    });
  return {
    kind: { is: 'list', of: { is: 'fields', fields } },
    read: ({ frozen }) => spendOn(frozen.items ?? []).map(memberView),
  };
}

function fromJson(json: Json): unknown {
  if (json === null || typeof json !== 'object') return toOperand(json);
  if (Array.isArray(json)) {
    spend(json.length * stepsPerElement);
    return json.map(fromJson);
  }
  const names = new Set(Object.keys(json));
  spend(names.size * stepsPerElement);
  // Kept, so that a loop which names a long list does not convert it each time.
  const read = new Map<string, unknown>();
  return new Fields(names, (name) => {
    if (!read.has(name)) read.set(name, fromJson(json[name] ?? null));
    return read.get(name);
  });
}

function lookupOf({ lookups }: Frozen, name: string): Row | null {
  return lookups && Object.hasOwn(lookups, name) ? (lookups[name] ?? null) : null;
}

function view(names: ReadonlySet<string>, row: Row | null): Fields | null {
  return row && new Fields(names, (name) => toOperand(fieldOf(row, name)));
}
