import { strToU8, zipSync } from 'fflate';

/** Text, a number or a boolean as such; or the attributes and the XML of any other cell. */
export type TestCell = string | number | boolean | null | { attributes: string; xml: string };

const styles = { date: 1, postcode: 2, ownDate: 3, money: 4 };

export function styled(value: number, style: keyof typeof styles): TestCell {
  return { attributes: `s="${styles[style]}"`, xml: `<v>${value}</v>` };
}

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

export function workbook(
  sheets: Record<string, TestCell[][]>,
  { from1904 = false, hiddenRow = 0, replaced = {} as Record<string, string> } = {},
): Buffer {
  const strings: string[] = [];
  const cellXml = (cell: TestCell, place: string): string => {
    if (cell === null) return '';
    if (typeof cell === 'object') return `<c r="${place}" ${cell.attributes}>${cell.xml}</c>`;
    if (typeof cell === 'string') return `<c r="${place}" t="s"><v>${strings.push(cell) - 1}</v></c>`;
    return `<c r="${place}"${typeof cell === 'boolean' ? ' t="b"' : ''}><v>${Number(cell)}</v></c>`;
  };
  const rowXml = (cells: TestCell[], index: number): string => {
    const xml = cells.map((cell, column) => cellXml(cell, `${String.fromCharCode(65 + column)}${index + 1}`));
    return `<row r="${index + 1}" hidden="${index + 1 === hiddenRow}">${xml.join('')}</row>`;
  };
  const names = Object.keys(sheets);
  const parts = Object.fromEntries(
    Object.values(sheets).map((rows, index) => [
      `xl/worksheets/sheet${index}.xml`,
      `<worksheet><sheetData>${rows.map(rowXml).join('')}</sheetData></worksheet>`,
    ]),
  );
  parts['xl/workbook.xml'] = `<workbook xmlns:r="r"><workbookPr date1904="${from1904}"/><sheets>
    ${names.map((name, index) => `<sheet name="${name}" r:id="s${index}"/>`).join('')}</sheets></workbook>`;
  parts['xl/_rels/workbook.xml.rels'] = `<Relationships>
    ${names.map((_, index) => `<Relationship Id="s${index}" Type="r/worksheet" Target="worksheets/sheet${index}.xml"/>`).join('')}
    </Relationships>`;
  parts['xl/styles.xml'] = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/>
    <numFmt numFmtId="165" formatCode="dd\\.mm\\.yyyy"/><numFmt numFmtId="166" formatCode="[Red]0.00 &quot;USD&quot;"/></numFmts>
    <cellXfs>${[0, 14, 164, 165, 166].map((id) => `<xf numFmtId="${id}"/>`).join('')}</cellXfs></styleSheet>`;
  parts['xl/sharedStrings.xml'] = `<sst>${strings.map((text) => `<si><t>${escaped(text)}</t></si>`).join('')}</sst>`;
  Object.assign(parts, replaced);
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)]))));
}
