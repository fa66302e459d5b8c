import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { openLocalFile } from '../../../src/connectors/files/local-file.js';
import { limits } from '../../../src/domain/limits.js';
import { copies, useDesk } from './desk.js';
import { workbook } from './workbook.js';

const desk = useDesk();
const book = (cell: { attributes: string; xml: string }) =>
  workbook({
    Sheet: [
      ['id', 'price'],
      [1, cell],
    ],
  });

it.each<[string, string | Buffer, string]>([
  [
    'due',
    'id,due\n1,2026-01-01\n2,03/04/2026',
    'row 3: due: "03/04/2026" may be 2026-04-03 or 2026-03-04. Set select.dateFormat',
  ],
  ['due', 'id,due\n1,13/04/2026\n2,04/13/2026\n3,03/04/2026', 'row 4: due: "03/04/2026" may be'],
  ['due', 'id,due\n1,31.12.26', 'row 2: due: "31.12.26" has no year of four digits'],
  ['due', 'id,due\n1,30.02.2026', 'row 2: due: "30.02.2026" is not a date'],
  ['due', 'id,due\n1,2026-01-01 14:30', 'has a time of day'],
  ['price', 'id,price\n1,"1,234"', 'row 2: price: "1,234" may be 1234 or 1.234. Set select.decimal'],
  ['price', 'id;price;version\n1;1.234;1.5', 'row 2: price: "1.234" may be'],
  ['price', 'id;price\n1;12 kg', 'row 2: price: "12 kg" is not a number; write it with no unit'],
  ['price', 'id;price\n1;12 €\n2;$3', 'row 2: price: "12 €" is not a number; its column has several currencies'],
  ['price', 'id;price\n1;1.200 €', 'row 2: price: "1.200 €" may be'],
  ['price', 'id,price,note\n1,12,50,\n2,13,', 'row 2: it has 4 cells, and the header has 3'],
  ['city', 'id,city,\n1,A,\n2,Main St, 5,', 'row 3: it has 4 cells'],
  ['city', 'id,city\n1,A\n\nid,city,a,b,c\n2,B,,,', 'the rows 1 and 4 both look like a header'],
  ['city', '[{"id":1,"city":"A"},{"id":2,"City":"B"}]', 'has "city" in some records and "City" in others'],
  ['city', '{"old":[{"id":1}],"new":[{"id":2}]}', 'has the lists "old", "new". Name one as select.sheet'],
  ['city', '{"rows":[\n{"id":1,"city":"A"},\n7]}', 'record 2: line 3 has "7" outside an object'],
  ['price', 'id,price\n1,12,50', 'row 2: it has 3 cells, and the header has 2'],
  ['due', 'id,due\n1,46115', 'if it counts days'],
  ['city', 'id,city\n1,#N/A', 'row 2: city: "#N/A" is the error of a formula'],
  ['city', 'id,city\n1,A\0', 'holds a NUL character'],
  ['active', 'id,active\n1,maybe', 'row 2: active: "maybe" is not true or false'],
  ['city', 'id,city\n1,"A\nB"\n\n2,', `row 4: the cell "city" is empty, and would replace 'Old'. Set select.empty`],
  ['city', 'id,city\n1,A\n2,B\n001,C', 'row 4: duplicate key: row 2 has id = 1 too'],
  ['city', 'id,city\n1,A\n,Total', 'row 3: the key id is empty'],
  ['city', 'id,city\n1.23457E+12,A', 'has lost its last digits'],
  ['city', 'id,city,zip\n1,01234', 'row 2: it has 2 cells, and the header has 3'],
  ['city', 'id,city\n1,A\nid,city\n2,B', 'row 3: it repeats the header'],
  ['city', 'id,city\n1,A\n2,"B\n3,C', 'row 3: a quote opens here and is not closed'],
  ['city', 'id,city\n1,"A\n2,"B"\n3,C', 'row 2: a quote opens here and is not closed'],
  ['city', `id,city\n1,${'x'.repeat(limits.itemBytes + 9)}`, 'row 2: it is over the limit of 1 MB'],
  ['city', 'id,city,city\n1,A,B', 'has "city" more than once'],
  ['city', 'number,city\n1,A', 'select.key: The header of changes.csv, taken to be row 1, has no field "id"'],
  [
    'city',
    Buffer.concat([Buffer.from('id,city\n1,Köln\n'), Buffer.from('2,Köln', 'latin1')]),
    'line 3: "K\ufffdln" is not UTF-8',
  ],
  [
    'city',
    Buffer.from('\xef\xbb\xbfid,city\n1,K\xf6ln', 'latin1'),
    'row 2: city: "K\ufffdln" holds a character that cannot be read',
  ],
  ['city', ' \n', 'changes.csv is empty'],
  ['city', '<html><table>', 'is not CSV, TSV, XLSX'],
  ['city', Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'is an old Excel file, or has a password'],
  ['city', workbook({ Sheet: [['id']] }).subarray(0, 300), 'is damaged or cut off'],
  ['price', book({ attributes: 't="e"', xml: '<v>#N/A</v>' }), 'row 2: price: it holds the error #N/A'],
  ['price', book({ attributes: '', xml: '<f>1+1</f>' }), 'row 2: price: its formula has no saved result'],
  ['city', '[{"id":1,"city":"A"},{"id":2}]', 'record 2: the cell "city" is empty'],
  ['city', '[{"id":1,"city":"A"},', 'record 2: the file ends in the middle'],
  ['city', '{"id":1,"city":"A","city":"B"}', 'record 1: it is not valid JSON (Duplicate key'],
  ['city', '[{"id":1,"city":"A"},\n7]', 'record 2: line 2 has "7" outside an object'],
  ['city', '[{"id":1,"city":"A"}]\n[{"id":2,"city":"B"}]', 'record 2: line 2 has "[" outside an object'],
  ['city', '[{"id":1,"city":"A"},\n// b\n{"id":2,"city":"B"}]', 'record 2: line 2 has a comment'],
  ['city', '{"id":1,"city":"A"}\n{"id":2,"city":"B}\n{"id":3}', 'record 2: a quote on line 2 is not closed'],
  ['city', '[{"id":1,\n"city":A}]', 'record 1: it is not valid JSON (expected a value near line 2)'],
  ['city', '{"rows":[{"id":1,"city":"A"},{"id":2,"city":"B', 'record 2: the file ends in the middle'],
])('refuses a file for %s, case %#', async (field, content, cause) => {
  const refusal = desk.preview(content, { set: copies(field) });
  await expect(refusal).rejects.toMatchObject({ code: 'bad_input', message: expect.stringContaining(cause) });
});

it('lets pass what does not matter to the job', async () => {
  const content = `id;price;note;due;x;x;status
1;2;;03/04/2026;;;open
2;1,234;;;;;draft
2;3;;;;;open
;;;;;;total`;
  const goals = await desk.goals(content, { set: copies('price', 'note') }, { where: "status = 'open' and price > 1" });
  expect(goals).toEqual({ 1: { price: 2, note: null }, 2: { price: 3, note: null } });
});

it('refuses an unclear cell on which the filter depends', async () => {
  const refusal = desk.preview('id;weight\n1;1,234', { set: { note: 'heavy' } }, { where: 'weight > 10' });
  await expect(refusal).rejects.toThrow('row 2: weight: "1,234" may be');
});

it("takes JSON's null and empty text at their word", async () => {
  const goals = await desk.goals('[{"id":1,"city":null},{"id":2,"city":""}]', { set: copies('city') });
  expect(goals).toEqual({ 1: { city: null }, 2: { city: '' } });
});

it.each(['id,city\n', '[]'])('takes %j as an empty selection', async (content) => {
  expect(await desk.preview(content, { set: copies('city') })).toMatchObject({ total: 0, clean: true });
});

it('names ten rows at a time', async () => {
  const refusal = desk.preview(`id,city\n${'1,A\n'.repeat(50)}`, { set: copies('city') });
  await expect(refusal).rejects.toThrow(/^(.*duplicate key.*\n){10}There are more such rows.$/);
});

it('refuses a file over 1 GB, a missing one and an unknown upload', async () => {
  const file = join(desk.directory, 'huge.csv');
  writeFileSync(file, '');
  truncateSync(file, limits.fileBytes + 1);
  const run = (select: object) =>
    desk.client().run({ select, update: { target: 'shop.items', set: { note: 'x' } } }, { dryRun: true });
  await expect(run({ file })).rejects.toThrow('huge.csv is over the limit of 1 GB');
  await expect(run({ file: `${file}.gone` })).rejects.toThrow('huge.csv.gone does not exist');
  await expect(run({ upload: 'abc' })).rejects.toThrow('No upload has the id "abc"');
  await expect(run({ from: 'shop.items', all: true, sheet: 1 })).rejects.toThrow('`sheet` says how to read a file');
  await expect(desk.client().upload('../a.csv', Readable.from(['id']))).rejects.toThrow('with no folder');
});

it('refuses a file that is edited between its check and its copy', async () => {
  const path = join(desk.directory, 'edited.csv');
  writeFileSync(path, 'id\n1');
  const file = await openLocalFile(path);
  writeFileSync(path, 'id\n2');
  await expect(file.read(0)).rejects.toThrow('changed while it was being read');
});
