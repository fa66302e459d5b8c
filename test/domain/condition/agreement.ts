import fc from 'fast-check';
import { expect } from 'vitest';
import { equalsText, matches, parseCondition } from '../../../src/domain/condition/index.js';
import { quoteText } from '../../../src/domain/condition/text.js';
import type { Table } from '../../../src/domain/connector.js';
import { HoldpointError } from '../../../src/domain/errors.js';
import { fieldOf } from '../../../src/domain/value.js';

export const seed = Number(process.env.CONDITION_SEED ?? 20_240_229);
const numRuns = Number(process.env.CONDITION_RUNS ?? 400);

export const texts = [
  ...['', ' ', 'a', 'A', 'a ', 'a\t', 'ab', 'aB', 'b', 'B', 'é', 'e\u0301', 'ß', '😀', 'a😀b', '\ue000', '\uff5e'],
  ...[
    '%',
    '_',
    '*',
    '?',
    '[',
    '[a]',
    '\\',
    'a\\b',
    "it's",
    '"',
    '{a,b}',
    'NULL',
    'a\nb',
    '1',
    '01',
    '1.0',
    '1997-07-04',
  ],
];
export const integers = [
  ...['0', '1', '-1', '2', '1997', '9007199254740992', '9007199254740993', '-9007199254740993'],
  ...['9223372036854775806', '9223372036854775807', '-9223372036854775808'],
];
export const floats = ['0.1', '-0.0', '1.5', '-1.5', '1e-30', '16777217', '9007199254740992.0', '9223372036854775808'];
export const numberLiterals = [
  ...[...integers, ...floats, '01', '1.00', '1.00000000000000000001', '-0.99999999999999999999', '1e300', '5e-324'],
  ...['9007199254740992.5', '-9007199254740992.5', '-9223372036854775809', '0.10000000149011612', "'1.5'"],
  ...["'NaN'", "'Infinity'", "'-Infinity'"],
];
export const textLiterals = [...texts.map(quoteText), '1', '01'];

const pattern = fc.array(fc.constantFrom(...'%%%%__aAb1 *?[]\\!😀é©'), { maxLength: 4 }).map((parts) => parts.join(''));

function conditions(literals: Record<string, string[]>) {
  const fields = fc.constantFrom(...Object.keys(literals));
  const comparator = fc.constantFrom('=', '!=', '<', '<=', '>', '>=');
  const not = fc.constantFrom('', 'not');
  const words = (...parts: (string | fc.Arbitrary<string>)[]) =>
    fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(' '));
  const test = fields.chain((field) => {
    const literal = fc.constantFrom(...(literals[field] ?? []));
    const list = fc.array(literal, { minLength: 1, maxLength: 30, size: 'max' }).map((values) => `(${values})`);
    return fc.oneof(
      { weight: 4, arbitrary: words(field, comparator, literal) },
      { weight: 3, arbitrary: words(field, comparator, fields) },
      words(field, not, 'in', list),
      words(field, not, 'between', literal, 'and', literal),
      words(field, not, 'like', pattern.map(quoteText), fc.constantFrom('', "escape '!'", "escape '\\'")),
      words(field, 'is', not, 'null'),
    );
  });
  const pair = (side: fc.Arbitrary<string>) => words(not, '(', side, fc.constantFrom('and', 'or'), not, side, ')');
  return fc.oneof({ weight: 4, arbitrary: words(not, test) }, pair(test), pair(pair(test)));
}

async function rowsOf(table: Table, text: string | null) {
  const where = text === null ? null : parseCondition(text, table.shape.columns);
  return table.scan({ where, key: ['id'], after: null, limit: 100_000 });
}

export async function idsWhere(table: Table, text: string) {
  return (await rowsOf(table, text)).map((row) => row.id);
}

function tryParse(text: string, table: Table) {
  try {
    return parseCondition(text, table.shape.columns);
  } catch (error) {
    if (error instanceof HoldpointError) return fc.pre(false) as never;
    throw error;
  }
}

/** Random conditions over these fields and literals select the same rows in memory and in each table. */
export async function expectAgreement(tables: [Table, ...Table[]], literals: Record<string, string[]>) {
  const rows = await rowsOf(tables[0], null);
  const property = fc.asyncProperty(conditions(literals), async (text) => {
    const stored = JSON.parse(JSON.stringify(tryParse(text, tables[0])));
    const inMemory = rows.filter((row) => matches(stored, row)).map((row) => row.id);
    for (const table of tables) expect(await idsWhere(table, text)).toEqual(inMemory);
  });
  await fc.assert(property, { seed, numRuns });
}

export async function expectEqualsTextFindsRow(table: Table, fields: string[]) {
  const rows = await rowsOf(table, null);
  for (const column of table.shape.columns.filter(({ name }) => fields.includes(name))) {
    for (const row of rows) {
      const text = equalsText(column, fieldOf(row, column.name));
      expect(matches(parseCondition(text, [column]), row), text).toBe(true);
    }
  }
}

/** An INSERT of rows numbered from 1, whose cells are drawn from these SQL expressions and null. */
export function insertSql(table: string, cells: Record<string, string[]>) {
  const row = fc.tuple(...Object.values(cells).map((choices) => fc.constantFrom('null', ...choices)));
  const rows = fc
    .sample(row, { seed, numRuns: 200, unbiased: true })
    .map((values, index) => `(${index + 1}, ${values})`);
  return `insert into ${table} (id, ${Object.keys(cells)}) values ${rows};`;
}

export async function expectLongConditionsWork(table: Table, textField: string) {
  const upTo = (length: number) => Array.from({ length }, (_, index) => index + 1);
  const all = upTo(200);
  expect(await idsWhere(table, `id in (${upTo(40_000)})`)).toEqual(all);
  expect(
    await idsWhere(
      table,
      upTo(5000)
        .map((id) => `id != ${id + 1}`)
        .join(' and '),
    ),
  ).toEqual([1]);
  const pairs = upTo(2000).map((id) => `(id = ${id} and (${textField} != 'no ${id}' or ${textField} is null))`);
  expect(await idsWhere(table, pairs.join(' or '))).toEqual(all);
  const deep = upTo(64).reduce((inner, level) => `(id > 0 ${level % 2 ? 'and' : 'or'} ${inner})`, 'id > 0');
  expect(await idsWhere(table, deep)).toEqual(all);
}
