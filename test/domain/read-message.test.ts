import { describe, expect, test } from 'vitest';
import { readMessage } from '../../src/domain/messages/read-message.js';
import { column } from './condition/columns.js';

const columns = [
  column('id', 'number'),
  ...['status', 'customer', 'city', 'ship_to', 'priority', 'zip', 'note'].map((name) => column(name, 'text')),
  column('price', 'number'),
];
const rows = [
  { id: 1, status: 'open', customer: 'ACME', city: 'Berlin', ship_to: 'Paris', priority: 'high', note: 'all' },
  { id: 2, status: 'cancelled', customer: "O'Neil", city: 'Paris', priority: 'low', note: 'no', zip: '3' },
  { id: 3, status: 'on_hold', customer: 'Black and Blue', city: 'Rome', priority: 'Low', note: 'other' },
  { id: 4, status: 'cancelled', customer: 'ACME', city: null, price: 19.9, note: 'March' },
];
const context = { columns, params: { who: 'ACME' }, nouns: ['orders'] };

function read(text, using = context) {
  const reading = readMessage(text, using);
  if (reading.kind !== 'search') return reading;
  for (const row of rows) reading.see(row);
  return reading.conclude();
}

const means = (correction) => ({ kind: 'correction', correction });

describe('command forms', () => {
  test.each([
    ["exclude status = 'cancelled'", { exclude: "status = 'cancelled'" }],
    ["  EXCLUDE\nnote = 'why?' ", { exclude: "note = 'why?'" }],
    ['exclude(id = 1 or id = 2)', { exclude: '(id = 1 or id = 2)' }],
    ['include customer = :who', { include: 'customer = :who' }],
    ['where price > 5', { where: 'price > 5' }],
    ['only city is null', { only: 'city is null' }],
    ['keep only id in (1, 2)', { only: 'id in (1, 2)' }],
    ['undo', { excludeAll: true, undo: true }],
    ['Undo all!', { excludeAll: true, undo: true }],
    ['undo id = 2', { exclude: 'id = 2', undo: true }],
    ['undo where id = 2', { exclude: 'id = 2', undo: true }],
    ["set city = 'St. John''s'", { set: { city: "St. John's" } }],
    ['set CITY = "New York"', { set: { city: 'New York' } }],
    ["set price = '{{ price | times: 1.1 }}'", { set: { price: '{{ price | times: 1.1 }}' } }],
    ['set price = {{ price | times: 1.1 }}', { set: { price: '{{ price | times: 1.1 }}' } }],
    ['set price = -1.50', { set: { price: -1.5 } }],
    ['set price = 9007199254740993', { set: { price: '9007199254740993' } }],
    ['set zip = 01234', { set: { zip: '01234' } }],
    ['set note = NULL', { set: { note: null } }],
    ["Oops, skip orders where note = 'a  b'.", { exclude: "note = 'a  b'" }],
    ['please only include price >= 5', { only: 'price >= 5' }],
  ])('%s', (text, correction) => {
    expect(readMessage(text, context)).toEqual(means(correction));
  });

  test.each([
    ['exclude', /empty/],
    ['undo where', /empty/],
    ['exclude status', /expected =/],
    ["exclude stauts = 'x'", /unknown field stauts.*status/],
    ['exclude status = cancelled', /single quotes/],
    ['only note = null', /is null/],
    ['include id = :nope', /unknown parameter/],
    ['undo the last one', /unknown field the/],
    ["set citty = 'x'", /unknown field citty/],
    ['set city = Berlin', /single quotes/],
    ['set city = "ship_to"', /single quotes/],
    ["set city = 'x' where id = 1", /expected the end/],
    ['set city = {{ a }}, note = {{ b }}', /unexpected/],
  ])("%s gives the parser's error", (text, why) => {
    expect(readMessage(text, context)).toEqual({ kind: 'unclear', why: expect.stringMatching(why) });
  });

  test("set names the target's fields where the job has another target", () => {
    const reading = read("set street = 'x'", { ...context, settable: [column('street', 'text')] });
    expect(reading).toEqual(means({ set: { street: 'x' } }));
  });
});

describe('sentences', () => {
  test.each([
    'that should have excluded cancelled orders',
    "That should've skipped the cancelled ones.",
    'Oops, leave out the cancelled ones!',
    "don't touch cancelled orders",
    'Don’t change any cancelled order, thanks',
    'dont update the CANCELLED rows',
    'skip orders with status cancelled',
    'skip orders with a cancelled status',
    'exclude cancelled orders',
    'exclude cancelled',
    'exclude all of the cancelled orders',
    'exclude status cancelled',
    'ignore orders whose status is "cancelled"',
    'Wait - leave the cancelled orders alone please',
    'No, skip the orders that are cancelled',
    'Stop! I forgot to exclude cancelled orders',
    "I didn't mean to include cancelled orders",
    'it should not have included cancelled orders',
    'cancelled orders should be left out',
    "cancelled orders shouldn't have been touched",
    'sorry, not the cancelled ones',
    'omit anything marked as cancelled',
    'remove cancelled orders from the run',
  ])('%s', (text) => {
    expect(read(text)).toEqual(means({ exclude: "status = 'cancelled'" }));
  });

  test.each([
    'only open orders please',
    'keep only the open ones',
    'open orders only',
    'just the open ones',
    'only update orders with status open',
    'that should only have changed open orders',
    'I only meant the open orders',
    'only open orders should be updated',
  ])('%s', (text) => {
    expect(read(text)).toEqual(means({ only: "status = 'open'" }));
  });

  test.each([
    ['skip on hold orders', "status = 'on_hold'"],
    ["skip acme's orders", "customer = 'ACME'"],
    ["skip orders for O'Neil", "customer = 'O''Neil'"],
    ['skip orders from "Black and Blue"', "customer = 'Black and Blue'"],
    ['skip orders with city Paris', "city = 'Paris'"],
    ['skip orders with ship to Paris', "ship_to = 'Paris'"],
    ['skip high priority orders', "priority = 'high'"],
    ['skip the order with id 3', 'id = 3'],
    ["skip orders with note 'all'", "note = 'all'"],
  ])('%s', (text, exclude) => {
    expect(read(text)).toEqual(means({ exclude }));
  });

  test.each([
    '',
    'stop',
    'cancelled orders',
    'keep cancelled orders',
    'include cancelled orders',
    'delete cancelled orders',
    'that excluded cancelled orders',
    "don't exclude cancelled",
    "don't skip the cancelled ones",
    'never leave out cancelled orders',
    'that should not have excluded cancelled orders',
    'cancelled orders should not be excluded',
    'no cancelled orders should be excluded',
    'no need to exclude cancelled orders',
    'not only open orders',
    'not all cancelled orders should be skipped',
    "don't touch all cancelled orders",
    "don't touch only open orders",
    'only exclude cancelled orders',
    'stop only open orders',
    'stop skipping cancelled orders',
    'exclude non-cancelled orders',
    'exclude orders that are not cancelled',
    'should that have excluded cancelled orders',
    'did you exclude cancelled orders',
    'exclude cancelled orders?',
    'only open orders?',
    'maybe skip cancelled orders',
    'exclude cancelled orders from March',
    'exclude cancelled orders next time',
    'exclude cancelled ACME orders',
    'exclude cancelled invoices',
    'exclude everything except cancelled orders',
    'skip cancelled orders unless they are paid',
    'skip cancelled and open orders',
    'skip cancelled, open',
    'skip cancelled orders. Actually no',
    'skip orders with customer cancelled',
    'skip all orders',
    'skip no orders',
    'skip the other orders',
    'skip 3 orders',
    'skip orders from id 3',
    `skip cancelled orders${' !'.repeat(30_000)}x`,
  ])('is unclear: %#', (text) => {
    expect(read(text), text).toMatchObject({ kind: 'unclear' });
  });

  test.each([
    ['skip Paris orders', /city = 'Paris'.*say which/],
    ['skip low priority orders', /'low', and also priority = 'Low'/],
    ['skip the refunded orders', /no selected row holds "refunded"/],
    ['skip orders with status gone', /holds "gone" in status/],
    ['are cancelled orders included?', /question/],
  ])('%s says why', (text, why) => {
    expect(read(text)).toEqual({ kind: 'unclear', why: expect.stringMatching(why) });
  });

  test("uses the table's own name", () => {
    const reading = read('skip every cancelled order line', { ...context, nouns: ['sales.order_lines'] });
    expect(reading).toEqual(means({ exclude: "status = 'cancelled'" }));
  });
});
