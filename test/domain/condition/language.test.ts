import { describe, expect, test } from 'vitest';
import { postgresDialect } from '../../../src/connectors/postgres/condition.js';
import { compileCondition } from '../../../src/connectors/sql/condition.js';
import { sqliteDialect } from '../../../src/connectors/sqlite/condition.js';
import {
  anyOf,
  equalsText,
  fieldsOf,
  matches,
  parseCondition,
  restrictTo,
} from '../../../src/domain/condition/index.js';
import { column } from './columns.js';

const columns = [
  ...['status', 'zip', 'note', 'a "b"', 'Name', 'NAME', 'in', 'buyer.email', 'buyer.e mail'].map((name) =>
    column(name, 'text'),
  ),
  column('code', 'text', 'character(4)'),
  column('price', 'number'),
  column('cost', 'number'),
  column('paid', 'boolean'),
  column('sent', 'boolean'),
  column('day', 'date'),
  column('at', 'timestamptz'),
];
const params = { limit: '10', yes: 'true', none: null, count: 1234, sneaky: "x' or 1=1 --", nul: 'a\0' };
const parse = (text: string) => parseCondition(text, columns, params);
const row = {
  status: 'open',
  zip: '01234',
  note: null,
  'a "b"': '50%',
  Name: '😀',
  'buyer.email': 'a@example.test',
  'buyer.e mail': 'b',
  code: 'AB  ',
  price: { decimal: '19.90' },
  cost: { decimal: '9007199254740993' },
  paid: true,
  day: '2024-02-29',
  at: '2024-02-29 23:00:00+00',
};

describe('matches', () => {
  test.each([
    "STATUS = 'open'",
    'status = ‘open’',
    "status <> 'Open'",
    "status = 'x' and price = 1 or paid",
    "not status = 'x' and paid",
    'zip = 01234',
    'zip != :count',
    'price = 19.9 and price > :limit and 20 > price',
    "price between '19.9' and 2e1",
    'cost > 9007199254740992 and cost > price',
    'paid = :yes and sent is not true',
    `"a ""b""" like '50!%' escape '!' and \`a "b"\` like '5_%' and [a "b"] is not null`,
    `buyer.email like '%@%' and buyer."e mail" = 'b'`,
    '"in" is null',
    "Name like '_' and Name > '\uff5e'",
    "code = 'AB'",
    "at = '2024-03-01T01:00+02:00' and at = '2024-02-29 23:00' and at > day",
    "not (note = 'x' and price = 1)",
  ])('%s', (text) => expect(matches(parse(text), row)).toBe(true));

  test.each([
    "note = 'x'",
    "note != 'x'",
    "not note = 'x'",
    "note not in ('x')",
    "note not like 'x'",
    "not (note = 'x' or price = 1)",
    "status not in ('x', note)",
    'not sent',
    "status like 'OPEN'",
    "status like 'ope%en'",
    'status = :sneaky',
    'zip = 1234',
    'cost = 9007199254740992',
  ])('not: %s', (text) => expect(matches(parse(text), row)).toBe(false));

  test('like does not backtrack', () => {
    expect(matches(parse(`status like '${'%a'.repeat(200)}%b'`), { status: 'a'.repeat(200_000) })).toBe(false);
  });
});

test.each([
  [' ', /empty/],
  ["stauts = 'x'", /unknown field stauts; the nearest fields are status.*character 1\)/],
  ["name = 'x'", /could be Name or NAME/],
  ['status = "open"', /single quotes: 'open'.*character 10/],
  ['status = null', /is null/],
  ["status in ('a', null)", /is null/],
  ['status = :none', /:none is null/],
  ['status = :constructor', /unknown parameter :constructor/],
  ['status = :nul', /NUL/],
  ["price = 'abc'", /price cannot be compared with 'abc': it takes a number/],
  ['price = 1e999999999', /takes a number/],
  ['zip > 5', /takes text/],
  ['price = status', /price \(number\) cannot be compared with status \(text\)/],
  ["price like '1%'", /needs a text field/],
  ["status like 'a!' escape '!'", /ends with its escape/],
  ["day = '2023-02-29'", /takes a date/],
  ["day < '2024-01-01 10:00'", /takes a date/],
  ['day = 2024-01-01', /dates in single quotes/],
  ['1 = 1', /must be a field/],
  ['true', /expected a field/],
  ['status', /expected =/],
  ["status = 'open", /never closed/],
  ['(paid', /expected `\)`/],
  ['paid and', /expected a field, but the text ends/],
  ['status in ()', /expected a value/],
  ['paid; drop table orders', /semicolon/],
  ["lower(status) = 'x'", /no functions/],
  [`${'('.repeat(65)}paid${')'.repeat(65)}`, /more than 64 deep/],
  [`${'not '.repeat(50_000)}paid`, /more than 64 deep/],
])('refuses %#', (text, message) => {
  expect(() => parse(text)).toThrow(
    expect.objectContaining({ code: 'bad_input', message: expect.stringMatching(message) }),
  );
});

test('64 levels are allowed', () => {
  expect(matches(parse(`${'not ('.repeat(64)}paid${')'.repeat(64)}`), row)).toBe(true);
});

test('restrictTo keeps the top-level parts that read only the given fields', () => {
  const condition = parse("paid and (price > cost and (zip = '1' or buyer.email is null))");
  expect(fieldsOf(condition)).toEqual(['paid', 'price', 'cost', 'zip', 'buyer.email']);
  expect(restrictTo(condition, ['paid', 'price', 'cost', 'zip'])).toEqual(parse('paid and price > cost'));
  expect(restrictTo(condition, ['zip', 'price'])).toBeNull();
});

test('anyOf leaves its parts as they were, and matches nothing when it has none', () => {
  const first = parse('price = 1');
  expect(matches(anyOf([first, parse('price = 19.9')]), row)).toBe(true);
  expect(first).toEqual(parse('price = 1'));
  expect(matches(anyOf([]), row)).toBe(false);
});

test('equalsText quotes what needs it', () => {
  expect(equalsText(column('in', 'text'), "it's")).toBe(`"in" = 'it''s'`);
  expect(equalsText(column('a "b"', 'text'), null)).toBe('"a ""b""" is null');
  expect(equalsText(column('paid', 'boolean'), 1)).toBe('paid = true');
});

test.each([
  ['sqlite', sqliteDialect],
  ['postgres', postgresDialect],
])('values never enter %s SQL', (_, dialect) => {
  expect(compileCondition(parse('status = :sneaky or note like :sneaky'), dialect).sql).not.toContain('1=1');
});
