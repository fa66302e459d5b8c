import { describe, expect, it } from 'vitest';
import type { LayoutOptions } from '../../../src/client.js';
import { useDesk } from './desk.js';
import { workbook } from './workbook.js';

describe('the sample of an upload', () => {
  const desk = useDesk();
  async function sample(content: string | Buffer, options?: LayoutOptions) {
    const { id } = await desk.client().upload('changes', Buffer.from(content));
    const { rows, ...rest } = await desk.client().sampleUpload(id, options);
    return { ...rest, rows: rows.map(({ cells }) => cells) };
  }

  it.each([
    ['decimal commas', 'Nr;Preis\n1;1,50\n2;2,50\n3;3,50\n', ['Nr', 'Preis']],
    ['a title', 'Export, März\n\nNr;Ort;Preis\n1;Ulm;1,50\n2;Kiel;2,50\n', ['Nr', 'Ort', 'Preis']],
    ['semicolons in cells', 'id,tags\n1,a;b;c\n2,d;e;f\n3,g;h;i\n', ['id', 'tags']],
    ['blank and repeated headers', 'id,,a,a\n1,2,3,4\n', ['id', 'column 2', 'a', 'a (4)']],
  ])('finds the header of a file with %s', async (_, content, columns) => {
    expect(await sample(content)).toMatchObject({ columns });
  });

  it('gives five rows, below the header that is named', async () => {
    const content = 'made,today\nid,n\n1,\n2,b\n3,c\n4,d\n5,e\n6,f\n';
    const { columns, rows } = await sample(content, { headerRow: 2 });
    expect([columns, ...rows].join(' ')).toBe('id,n 1, 2,b 3,c 4,d 5,e');
  });

  it('lists the sheets or lists that hold anything, and shows the first unless one is named', async () => {
    const book = workbook({ Blank: [], One: [['a'], [1]], Two: [['b'], [2]] });
    expect(await sample(book)).toMatchObject({ sheets: ['One', 'Two'], sheet: 'One', rows: [['1']] });
    const json = '{"one": [{"a": 1}], "two": [{"b": 2}, {"c": 3}]}';
    expect(await sample(json, { sheet: 'two' })).toMatchObject({ sheets: ['one', 'two'], columns: ['b', 'c'] });
    await expect(sample(book, { sheet: 'Three' })).rejects.toThrow('has no sheet "Three"');
  });
});
