import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { copies, useDesk } from './desk.js';
import { styled, type TestCell, workbook } from './workbook.js';

const desk = useDesk();
const update = { set: copies('city', 'zip', 'price', 'due', 'active') };
const expected = {
  1: { city: 'Köln, "Süd"', zip: '01234', price: 1234.5, due: '2026-04-03', active: true },
  2: { city: 'Große\nStraße', zip: '50667', price: 0.3, due: '2026-12-31', active: false },
};
const header = 'id,city,zip,price,due,active\n';
const body = '1,"Köln, ""Süd""",01234,1234.5,2026-04-03,true\n2,"Große\nStraße",50667,0.3,2026-12-31,false\n';
const clean = header + body;
const german = `ID;City;ZIP;Price;Due;Active
1;"Köln, ""Süd""";01234;1.234,50;03.04.2026;WAHR
2;"Große\nStraße";50667;0,3;31.12.2026;nein\n`;
const records = Object.entries(expected).map(([id, fields]) => ({ id: Number(id), ...fields }));
const sheet = (days = 0): TestCell[][] => [
  header.trim().split(','),
  [1, 'Köln, "Süd" ', styled(1234, 'postcode'), styled(1234.5, 'money'), styled(46115 - days, 'date'), true],
  [
    '2',
    'Große_x000D_\nStraße',
    50667,
    { attributes: '', xml: `<f>0.1+0.2</f><v>${0.1 + 0.2}</v>` },
    styled(46387 - days, 'ownDate'),
    'no',
  ],
];

describe('a file gives the same as a clean one', () => {
  it.each<[string, string | Buffer]>([
    ['as it is', clean],
    ['with a byte order mark', `\ufeff${clean}`],
    ['with Windows line ends', clean.replaceAll('\n', '\r\n')],
    ['with old Mac line ends and no last one', clean.replaceAll('\n', '\r').trim()],
    ['in UTF-16 with tabs', Buffer.from(`\ufeff${german.replaceAll(';', '\t')}`, 'utf16le')],
    ['in UTF-16 with no mark', Buffer.from(clean, 'utf16le').swap16()],
    ['from a German Excel', iconv.encode(german, 'windows-1252')],
    ['from DOS', iconv.encode(`${german}\x1a`, 'cp850')],
    ['from an old Mac', iconv.encode(german, 'macintosh')],
    ['with a sep= line', `sep=|\n${german.replaceAll(';', '|')}`],
    ['with a title', `Prices, by city\nCity:,all,,,,\n\n${clean}`],
    ['with a comma after each row but the header', clean.replace(/(true|false)\n/g, '$1,\n')],
    ['with zeros kept by a formula', clean.replace('01234', '="01234"').replace('50667', '"=""50667"""')],
    ['with euros', german.replace('1.234,50', '1.234,50 €').replace('0,3', '0,30\u00a0€')],
    ['with dollars', clean.replace('1234.5', '"$1,234.50"')],
    ['with a title that names a column', `City,all\nBy,Ana\n${clean}`],
    ['with empty rows', `\n${header},,,,,\n\n${body} \n,,\n`],
    ['with a comma after each row', clean.replace(/(active|true|false)\n/g, '$1,\n')],
    ['with case and spaces in the header', ` İD , CİTY ,Z I P,PRICE\u00a0,"Due ",actıve\n${body}`],
    ['with spaces around cells', clean.replace(/,(?=[\dtf"])/g, ' , ')],
    ['with keys as floats', clean.replace(/^\d/gm, '$&.0')],
    ['with zeros before its keys', clean.replace(/^(?=\d)/gm, '00')],
    [
      'with American forms',
      clean
        .replace('1234.5', '"1,234.50"')
        .replace('2026-04-03', '4/3/2026')
        .replace('2026-12-31', '12/31/2026 12:00 AM'),
    ],
    ['with names of months', clean.replace('2026-04-03', '3 Nisan 2026').replace('2026-12-31', '"Dec 31, 2026"')],
    ['as JSON', JSON.stringify(records, null, 2)],
    ['as JSON in a wrapper', JSON.stringify({ tags: ['"]'], meta: { a: [{}] }, rows: records, errors: [] }, null, 2)],
    ['as JSON Lines', `\ufeff${records.map((record) => JSON.stringify(record)).join('\r\n\r\n')}`],
    ['as JSON with a comma after its last record', JSON.stringify(records).replace(/]$/, ',\n]')],
    ['as JSON with a comma after its wrapped list', `{"rows":${JSON.stringify(records)},}`],
    ['as JSON with no comma between its records', JSON.stringify(records).replace('},{', '}\n{')],
    ['as JSON Lines with commas', records.map((record) => `${JSON.stringify(record)},\n`).join('')],
    ['as XLSX', workbook({ Prices: sheet() })],
    ['as XLSX with dates from 1904', workbook({ Prices: sheet(1462) }, { from1904: true })],
    ['as XLSX behind a cover', workbook({ Cover: [['Read me']], Prices: [['Prices'], [], ...sheet()] })],
  ])('%s', async (_, content) => {
    expect(await desk.goals(content, update)).toEqual(expected);
  });

  it.each([
    ['windows-1254', 'Iğdır Şişli İzmir Çığ'],
    ['windows-1252', 'Guðrún Þórðardóttir’s café 5€'],
    ['windows-1250', 'Łódź Dvořák'],
    ['windows-1251', 'Нижний Новгород'],
  ])('in %s', async (encoding, city) => {
    const { report } = await desk.preview(iconv.encode(`id;city\n1;${city}`, encoding), { set: copies('city') });
    expect(report.lists[0]?.first[0]?.after).toEqual({ city });
    expect(report.facts.join('\n')).toMatch(new RegExp(`${encoding}.*\nThe encoding is a guess`));
  });

  it.each(['utf-8', 'windows-1251'])('in %s that only its last row shows', async (encoding) => {
    const filler = Array.from({ length: 3000 }, (_, index) => `${1000 + index};${'x'.repeat(100)}\n`).join('');
    const content = iconv.encode(`id;city\n${filler}1;Нижний Новгород`, encoding);
    const goals = await desk.goals(content, { set: copies('city') }, { where: 'id < 10' });
    expect(goals).toEqual({ 1: { city: 'Нижний Новгород' } });
  });

  it.each([undefined, 'aufträge', 'auftr\\u00e4ge'])('in a list with an escaped name, given as %s', async (sheet) => {
    const content = `{"auftr\\u00e4ge":${JSON.stringify(records)}}`;
    expect(await desk.goals(content, update, { sheet })).toEqual(expected);
  });

  it('across the chunks in which it is stored', async () => {
    const filler = Array.from({ length: 6000 }, (_, index) => ({ id: 1000 + index, city: 'ş"}\n'.repeat(40) }));
    const rows = [...filler, { id: 1, city: 'Last' }];
    const csv = `id,city\n${rows.map(({ id, city }) => `${id},"${city.replaceAll('"', '""')}"`).join('\n')}`;
    for (const content of [csv, JSON.stringify(rows)]) {
      const { id: upload } = await desk.client().upload('large', Buffer.from(content));
      const job = { select: { upload, where: 'id < 10' }, update: { target: 'shop.items', set: copies('city') } };
      const { report } = await desk.client().run(job, { dryRun: true });
      expect(report.facts[1]).toContain('6,001 r');
      expect(report.lists[0]?.first).toMatchObject([{ key: '1', after: { city: 'Last' } }]);
    }
  });
});

describe('the preview', () => {
  it('says what was detected', async () => {
    const { report } = await desk.preview(iconv.encode(`Preise\n${german}`, 'windows-1252'), update);
    expect(report.facts.slice(0, 5)).toEqual([
      'Selected: changes.csv; every row',
      'Read as: CSV, windows-1252, delimiter ";", header in row 2, 2 rows.',
      'The encoding is a guess. If any of "Köln", "Süd", "Große" is misspelt, set select.encoding.',
      'Numbers with a decimal comma: price.',
      'Dates as day, month, year: due.',
    ]);
  });

  it('warns of hidden rows', async () => {
    const { report } = await desk.preview(workbook({ Prices: sheet() }, { hiddenRow: 3 }), update);
    expect(report.facts).toContain('Warning: hidden rows are read too, and the sheet has 1 hidden row.');
  });

  it('warns of NULL as text', async () => {
    const { report } = await desk.preview('id,city\n1,NULL', { set: copies('city') });
    expect(report.facts).toContain('Warning: NULL or \\N is read as text, not as an empty cell, in: city.');
  });

  it('names the rows with no match, or several', async () => {
    const content = 'Artikel-Nr.;city\n00123;A\n123;B\ntwin;C\n0123;D';
    const { report } = await desk.preview(content, {
      match: { sku: 'artikel nr.' },
      set: { note: '{{ current.id }}' },
    });
    expect(report.lists.map(({ first }) => first)).toMatchObject([
      [
        { key: '00123', after: { note: '1' } },
        { key: '123', after: { note: '2' } },
      ],
      [{ state: 'failed', reason: '2 rows of shop.items match row 4 of changes.csv, so none is changed' }],
      [{ state: 'skipped', reason: 'no_match', detail: 'no row of shop.items matches row 5 of changes.csv' }],
    ]);
  });
});

describe('a cell', () => {
  it.each([
    ['note', '1,234', '1,234'],
    ['note', '03/04/2026', '03/04/2026'],
    ['note', '+4930123', '+4930123'],
    ['note', '12" pipe', '12" pipe'],
    ['shipped', '31.12.2026', '2026-12-31'],
    ['stock', '9007199254740993', '9007199254740993'],
    ['stock', '1 234', 1234],
    ['stock', 'TRUE', 1],
    ['price', '−1,5E-3', -0.0015],
  ])('for the column %s, %s is %s', async (field, cell, value) => {
    expect(await desk.goals(`id;${field}\n00123;${cell}`, { set: copies(field) })).toEqual({ 123: { [field]: value } });
  });

  it('keeps the digits and keys of nested JSON', async () => {
    const note = '{"__proto__":[1.50,9007199254740993]}';
    expect(await desk.goals(`[{"id":1,"note":${note}}]`, { set: copies('note') })).toEqual({ 1: { note } });
  });

  it('is a number to a condition and to arithmetic', async () => {
    const content = 'id;Preis (netto)\n1;9,99\n2;19,99\n3;1.000';
    const set = { stock: '{{ item["preis (NETTO)"] | times: 100 }}' };
    const goals = await desk.goals(content, { set }, { where: '"Preis (netto)" > 10' });
    expect(goals).toEqual({ 2: { stock: 1999 }, 3: { stock: 100000 } });
  });

  it.each([
    ['1;12,50\n2;3', 'cell = 12.5'],
    ['1;3,00 €\n2;4,00 €', 'cell in (3, 5)'],
    ['1;31.12.2026\n2;01.12.2026', "cell = '2026-12-31'"],
    ['1;1.10\n2;1.1', "cell = '1.10'"],
    ['1;50667\n2;10115', "cell like '5%'"],
  ])('of %j meets %s, though it goes to a text column', async (rows, where) => {
    const goals = await desk.goals(`id;cell\n${rows}`, { set: { note: '{{ cell }}' } }, { where });
    expect(Object.keys(goals)).toEqual(['1']);
  });

  it.each([
    ['{% if a %}Y{% else %}N{% endif %}', 'FALSE;1', 'N'],
    ['{% if b > 0 and a == true %}Y{% else %}N{% endif %}', 'ja;1', 'Y'],
    ['{% if a %}{{ a }}{% endif %}', 'no;1', 'no'],
    ['{{ a }} x {{ b | times: 2 }}', '10.100;1,5', '10.100 x 3'],
  ])('is read by its own part of %s', async (note, cells, value) => {
    expect(await desk.goals(`id;a;b\n1;${cells}`, { set: { note } })).toEqual({ 1: { note: value } });
  });

  it('stays as written in a key that no column gives a type', async () => {
    const content = 'nr;id\n1.1;1\n1.10;2\n10.000;3';
    const goals = await desk.goals(content, { match: { id: 'id' }, set: { note: 'x' } }, { key: 'nr' });
    expect(Object.keys(goals)).toEqual(['1.1', '1.10', '10.000']);
  });

  it('keeps the old value under `empty: keep` if arithmetic reads it', async () => {
    const goals = await desk.goals('id,n\n1,\n2,3', { set: { city: '{{ n | times: 2 }}' } }, { empty: 'keep' });
    expect(goals).toEqual({ 1: { city: 'Old' }, 2: { city: '6' } });
  });

  it('keeps its zeros for a text column while it matches an integer key', async () => {
    expect(await desk.goals('id\n00123', { set: { zip: '{{ id }}' } })).toEqual({ '00123': { zip: '00123' } });
  });
});

describe('the job overrides', () => {
  it('the encoding, the delimiter and the header row', async () => {
    const content = iconv.encode('id:city\n1:Old\nid:city\n2:Αθήνα', 'windows-1253');
    const select = { encoding: 'windows-1253', delimiter: ':', headerRow: 3 };
    expect(await desk.goals(content, { set: copies('city') }, select)).toEqual({ 2: { city: 'Αθήνα' } });
  });

  it('the sheet', async () => {
    const content = workbook({ Old: sheet(1), New: sheet() });
    await expect(desk.goals(content, update)).rejects.toThrow('the sheets "Old", "New" fit the job alike');
    for (const sheet of ['new', 2]) expect(await desk.goals(content, update, { sheet })).toEqual(expected);
  });

  it.each([
    [{ decimal: ',', dateFormat: 'DD/MM/YY' } as const, { price: 1.234, due: '2026-04-03' }],
    [{ decimal: '.', dateFormat: '%m/%d/%y' } as const, { price: 1234, due: '2026-03-04' }],
  ])('numbers and dates with %o', async (select, goal) => {
    const content = 'id;price;due\n1;1,234;03/04/26';
    expect(await desk.goals(content, { set: copies('price', 'due') }, select)).toEqual({ 1: goal });
  });

  it.each([
    ['keep', 'Old'],
    ['clear', null],
    [null, null],
    ['', ''],
  ] as const)('empty cells with %j', async (empty, city) => {
    expect(await desk.goals('id,city\n1,', { set: copies('city') }, { empty })).toEqual({ 1: { city } });
  });
});
