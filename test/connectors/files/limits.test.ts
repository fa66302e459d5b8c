import { expect, it } from 'vitest';
import { copies, useDesk } from './desk.js';
import { workbook } from './workbook.js';

const desk = useDesk();
const MB = 2 ** 20;
const [sheet, strings, styles, index, links] = [
  'xl/worksheets/sheet0.xml',
  'xl/sharedStrings.xml',
  'xl/styles.xml',
  'xl/workbook.xml',
  'xl/_rels/workbook.xml.rels',
] as const;

const bookWith = (replaced: Record<string, string>) =>
  workbook(
    {
      Sheet: [
        ['id', 'note'],
        [1, 'a'],
      ],
    },
    { replaced },
  );
const inline = (text: string) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
const sheetOf = (rows: string) => `<worksheet><row>${inline('id')}${inline('note')}</row>${rows}</worksheet>`;
const each = (count: number, part: (n: number) => string) => Array.from({ length: count }, (_, n) => part(n)).join('');
const longText = (length: number) => `<sst><si><t>${'x'.repeat(length)}</t></si></sst>`;
const shared = '<c t="s"><v>0</v></c>';

type Case = [name: string, content: () => string | Buffer, cause: string];

it.each<Case>([
  ...[sheet, strings, styles, index, links].flatMap((part): Case[] => [
    [`nested tags in ${part}`, () => bookWith({ [part]: '<a>'.repeat(100_000) }), `${part} has tags nested over`],
    [`a huge text in ${part}`, () => bookWith({ [part]: `<a>${'x'.repeat(3 * MB)}</a>` }), `${part} has a text or tag`],
  ]),
  ['a huge attribute', () => bookWith({ [sheet]: `<a b="${'x'.repeat(3 * MB)}"/>` }), 'has a text or tag over'],
  ['a huge comment', () => bookWith({ [sheet]: `<a><!--${'x'.repeat(3 * MB)}--></a>` }), 'has a text or tag over'],
  ['many attributes', () => bookWith({ [sheet]: `<a ${each(300, (n) => `b${n}="" `)}/>` }), 'limit of 256 attributes'],
  [
    'a cell of many runs',
    () => bookWith({ [sheet]: sheetOf(`<row><c><is>${`<t>${'x'.repeat(1000)}</t>`.repeat(2000)}</is></c></row>`) }),
    'has a cell over the limit of 1 MB',
  ],
  [
    'a row that repeats a long shared text',
    () => bookWith({ [sheet]: sheetOf(`<row>${shared.repeat(1000)}</row>`), [strings]: longText(MB / 2) }),
    'row 2: it is over the limit of 1 MB',
  ],
  [
    'rows that repeat a long shared text',
    () => bookWith({ [sheet]: sheetOf(`<row>${shared}</row>`.repeat(5000)), [strings]: longText(MB / 2) }),
    'holds text over the limit of 1 GB',
  ],
  ['cells without end', () => bookWith({ [sheet]: sheetOf(`<row>${'<c/>'.repeat(20_000)}</row>`) }), '16,384 columns'],
  [
    'a part that packs too well',
    () => bookWith({ [strings]: `<a>${'<si/>'.repeat(4 * MB)}</a>` }),
    '200 times its size',
  ],
  [
    'many sheets',
    () => bookWith({ [index]: `<w xmlns:r="r">${each(1001, (n) => `<sheet name="${n}" r:id="s0"/>`)}</w>` }),
    'limit of 1,000 sheets',
  ],
  [
    'many parts',
    () => bookWith(Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`p${n}`, '']))),
    'limit of 10,000 parts',
  ],
  ['a CSV row of delimiters', () => `id,note\n1,a\n2${','.repeat(3 * MB)}`, 'row 3: it is over the limit of 1 MB'],
  ['a CSV row of spaces', () => `id,note\n1,a\n2,${' '.repeat(3 * MB)}`, 'row 3: it is over the limit of 1 MB'],
  ['a wide CSV row', () => `id,note\n1,a\n2,b${','.repeat(20_000)}\n`, 'row 3: it is over the limit of 16,384 columns'],
  [
    'nested JSON lists',
    () => `[{"id":1,"note":${'['.repeat(100_000)}}]`,
    'record 1: it is nested over the limit of 64',
  ],
  ['nested JSON Lines', () => `{"id":1}\n${'{"a":'.repeat(100_000)}`, 'record 2: it is nested over the limit of 64'],
  ['a huge JSON text', () => `{"id":1}\n{"note":"${'x'.repeat(3 * MB)}"}`, 'record 2: it is over the limit of 1 MB'],
  ['one JSON object of many lists', () => `{${each(20_000, (n) => `"k${n}":[{}],`)}"z":1}`, '16,384 columns'],
  [
    'long JSON field names',
    () => each(3, (n) => `{"${String(n).repeat(MB / 2)}":1}\n`),
    'field names are over the limit',
  ],
])('refuses %s', async (_, content, cause) => {
  await expect(desk.preview(content(), { set: copies('note') }, { delimiter: ',' })).rejects.toMatchObject({
    code: 'bad_input',
    message: expect.stringContaining(cause),
  });
});

it('reads what is just inside the limits', async () => {
  const note = 'a&'.repeat(200_000);
  const set = { note: '{{ note | size }}' };
  const book = workbook({
    Sheet: [
      ['id', 'note'],
      [1, note],
    ],
  });
  expect(await desk.goals(book, { set })).toEqual({ 1: { note: '400000' } });
  expect(await desk.goals(`id,note\n1,"${'""'.repeat(1_000_000)}"`, { set })).toEqual({ 1: { note: '1000000' } });
  const nested = `${'['.repeat(63)}${']'.repeat(63)}`;
  expect(await desk.goals(`[{"id":1,"note":${nested}}]`, { set })).toEqual({ 1: { note: '126' } });
});
