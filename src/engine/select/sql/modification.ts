import { toRow } from '../../../connectors/sql/driver.js';
import { columnsLike } from '../../../domain/column.js';
import { Unselectable } from '../../../domain/errors.js';
import type { Frozen } from '../../../domain/run/frozen.js';
import { type Assignment, isCalled, isDefault } from '../../../domain/sql/clauses.js';
import { computedTemplate } from '../../../domain/sql/computed.js';
import { selectList } from '../../../domain/sql/script.js';
import type { Modification, Statement } from '../../../domain/sql/statement.js';
import { is } from '../../../domain/sql/tokens.js';
import { differingFields, fieldOf, holds, keyText, pick, storedIn } from '../../../domain/value.js';
import { showValue } from '../../../domain/words.js';
import { type Pasted, type Translation, Translator } from './translator.js';

/**
 * An UPDATE or a DELETE as one SELECT of the table's rows, each with its new values. So the row that a value was
 * computed from is the very row that drift is checked against.
 */
export async function translateModification(
  pasted: Pasted,
  statement: Statement & Modification,
  cascade: boolean | undefined,
): Promise<Translation> {
  const { verb, where, order, isJoined } = statement;
  const target = await targetOf(pasted, statement);
  const { columns } = target.ref;
  const key = target.key();
  const assigned = await target.assigned(statement.assignments, key);
  const newColumns = statement.assignments.map(({ column }) => target.column(column));
  const list = [...columns.map(({ name }) => target.qualified(name)), ...assigned.values()];
  // In key order, the rows that a join repeats are neighbours.
  const byKey = `order by ${key.map((field) => columns.findIndex(({ name }) => name === field) + 1)}`;
  const set = Object.fromEntries(newColumns.map(({ name }) => [name, computedTemplate('computed', name)]));
  const everyRow = `every row of ${target.label}${isJoined ? ' that its join finds' : ''}`;
  const limited = order.some((token) => is(token, 'limit')) ? ', up to its LIMIT' : '';
  // MySQL cannot check the statement, and its SELECT would take `set n = count(*)`. A WHERE does not.
  const unchecked = pasted.script.syntax === 'mysql' ? statement.assignments : [];
  const noAggregate = unchecked.map(({ tokens }) =>
    isDefault(tokens) ? [] : ['and (true or (', tokens, ') is null)'],
  );
  let last: Frozen | undefined;
  return {
    action: verb === 'update' ? { update: { set } } : { delete: { cascade } },
    source: { table: target.ref, columns, key },
    traits: {
      reads: target.namedIn(statement.tokens),
      warnings: where ? [] : [`The statement has no WHERE, so it ${verb}s ${everyRow}${limited}.`],
    },
    query: [
      [statement.withClause, 'select', selectList(list)],
      ['from', statement.from, 'where (', where ?? '1 = 1', ')', noAggregate, order.length > 0 ? order : byKey],
    ],
    toItem(values) {
      const row = toRow(columns, (index) => values[index] ?? null);
      // The side of an outer join that found nothing.
      if (isJoined && Object.values(row).every((value) => value === null)) return null;
      if (key.some((field) => fieldOf(row, field) === null)) {
        throw new Unselectable(`A row of ${target.label} has null in its key (${key.join(', ')}). Leave it out.`);
      }
      const computed = toRow(newColumns, (index) => values[columns.length + index] ?? null);
      const item = verb === 'update' ? { row, computed } : { row };
      if (isJoined && last && holds(last.row, pick(row, key))) return checkAlike(last, item, key);
      last = item;
      return item;
    },
  };
}

function checkAlike({ row, computed: first = {} }: Frozen, { computed: second = {} }: Frozen, key: string[]): null {
  const [field] = differingFields(first, second);
  if (field === undefined) return null;
  const values = [first, second].map((one) => showValue(storedIn(one, field))).join(' and ');
  throw new Unselectable(
    `A join that gives a row two values is refused: ${field} of row ${keyText(row, key)} would be both ${values}. Narrow the join.`,
  );
}

async function targetOf(pasted: Pasted, { tables, assignments }: Modification): Promise<Translator> {
  const { script } = pasted;
  const ownerOf = async ({ column, qualifier }: Assignment): Promise<Translator> => {
    const candidates = qualifier ? tables.filter((table) => isCalled(script, table, qualifier)) : tables;
    const opened = await Promise.allSettled(candidates.map((table) => Translator.of(pasted, table)));
    const found = opened.flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
    const [owner, other] = found.filter(({ ref }) => columnsLike(script.nameOf(column), ref.columns).length > 0);
    if (owner && !other) return owner;
    const failure = opened.find((one) => one.status === 'rejected');
    throw failure?.reason ?? script.fault(qualifier ?? column, 'This is not a column of exactly one of the tables');
  };
  const [only, second] = tables;
  if (only && !second && assignments.every(({ qualifier }) => !qualifier || isCalled(script, only, qualifier))) {
    return Translator.of(pasted, only);
  }
  let target: Translator | undefined;
  for (const assignment of assignments) {
    const owner = await ownerOf(assignment);
    if (target && target.mention !== owner.mention) {
      throw script.fault(assignment.column, 'An UPDATE of several tables is refused. Run one for each');
    }
    target = owner;
  }
  if (!target) throw script.fault(second?.nameTokens[0], 'Name one table to change');
  return target;
}
