import iconv from 'iconv-lite';
import type { Locator } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { workbook } from '../../connectors/files/workbook.js';
import type { Project } from '../../support/project.js';
import { phone, type Tab } from './browser.js';

interface Stage {
  project: Project;
  open(route: string, look?: { size?: typeof phone }): Promise<Tab>;
}

const list = (tab: Tab, name: string): Locator => tab.page.getByRole('combobox', { name, exact: true });
const pick = (tab: Tab, name: string, label: string) => list(tab, name).selectOption({ label });
const drop = (tab: Tab, name: string, buffer: Buffer) =>
  tab.page.locator('[type=file]').setInputFiles({ name, mimeType: 'application/octet-stream', buffer });

/** It is in the window, and nothing covers it. */
function isOnScreen(element: Locator): Promise<boolean> {
  return element.evaluate((one) => {
    const { left, top, width, height } = one.getBoundingClientRect();
    return [top + 2, top + height - 2].every((y) =>
      one.contains(one.ownerDocument.elementFromPoint(left + width / 2, y)),
    );
  });
}

async function seesRefusal(tab: Tab, text: string): Promise<void> {
  const refusal = tab.page.getByRole('alert').filter({ hasText: text });
  await refusal.waitFor();
  expect(await isOnScreen(refusal)).toBe(true);
}

async function followAdvice(tab: Tab, control: string, choice: string): Promise<void> {
  await seesRefusal(tab, `Set “${control}”`);
  await tab.press(`Go to “${control}”`);
  const focused = list(tab, control).and(tab.page.locator(':focus'));
  expect(await isOnScreen(focused)).toBe(true);
  await focused.selectOption({ label: choice });
}

/** Part of page.test.ts, whose browser and worker they share. */
export function formStories({ project, open }: Stage): void {
  const create = (name: string, rest: string): Promise<void> => {
    onTestFinished(() => project.shop.exec(`drop table ${name}`));
    return project.shop.exec(`create table ${name} ${rest}`);
  };

  it('takes a German file with unclear cells and a key of two columns on a phone, and keeps it on Back', async () => {
    await create(
      'stock',
      `(id integer primary key, sku text, lager text, preis real, due date, groesse text);
      insert into stock values (1, 'A', 'Köln', 1, null, 'S'), (2, 'A', 'Ulm', 2, null, 'M'), (3, 'B', 'Ulm', 3, null, 'L')`,
    );
    const tab = await open('new', { size: phone });
    const { page } = tab;
    await tab.press('A file');
    await pick(tab, 'Table', 'shop.stock');
    const csv = 'Artikel-Nr.;Lager;Preis;Fällig am;Größe\nA;Köln;1,234;03/04/2026;groß\nA;Ulm;2,500;05/06/2026;\n';
    await drop(tab, 'Bestand.csv', iconv.encode(csv, 'windows-1252'));
    const firstRows = page.getByRole('region', { name: 'first rows' });
    await pick(tab, 'Encoding', 'Cyrillic (Windows 1251)');
    await tab.sees('Kцln', firstRows);
    await pick(tab, 'Encoding', 'Western (Windows 1252)');
    await tab.sees('Köln', firstRows);
    expect(await firstRows.locator('th').allTextContents()).toEqual(csv.split('\n')[0]?.split(';'));

    await pick(tab, 'Find rows by', 'sku');
    await pick(tab, 'sku in the file', 'Artikel-Nr.');
    await seesRefusal(tab, 'duplicate key');
    await tab.press('Add a column to the key');
    await pick(tab, 'And by', 'lager');
    await tab.press('Change the 2 columns with matching names');
    await tab.press('Change another column');
    await list(tab, 'And').last().selectOption('due');
    await pick(tab, 'Value of due', 'Column “Fällig am”');
    await followAdvice(tab, 'Decimal mark', 'Comma: 1.234,50');
    await seesRefusal(tab, 'Set “Date format”');
    await tab.audit('new-job-advice');
    await followAdvice(tab, 'Date format', 'DD/MM/YYYY, day first');
    await followAdvice(tab, 'Empty cells', 'Keep the value');
    await tab.sees('2 rows. Nothing is written');

    await tab.press('Review');
    await tab.press('Change 2 rows');
    await tab.sees('Completed, clean: 2 of 2 done.');
    expect(await project.shop.query('select preis, due, groesse from stock order by id')).toEqual([
      { preis: 1.234, due: '2026-04-03', groesse: 'groß' },
      { preis: 2.5, due: '2026-06-05', groesse: 'M' },
      { preis: 3, due: null, groesse: 'L' },
    ]);

    await page.goBack();
    await tab.sees('Köln', firstRows);
    expect(await list(tab, 'lager in the file').inputValue()).toBe('Lager');
    expect(await list(tab, 'Date format').inputValue()).toBe('DD/MM/YYYY');
    expect(await list(tab, 'Value of due').inputValue()).toContain('Fällig am');
  });

  it('adds no column for an arrow key, and blanks one only when asked', async () => {
    await project.shop.exec("update orders set note = 'keep me' where id <= 3");
    const tab = await open('new');
    const { page } = tab;
    await pick(tab, 'Table', 'shop.orders');
    await page.getByText('Put a column into the filter').click();
    await tab.press('id');
    await page.keyboard.type('<= 2');
    await list(tab, 'Change a column').focus();
    for (let presses = 0; presses < 7; presses++) await page.keyboard.press('ArrowDown');
    expect(await page.getByLabel(/^New /).count()).toBe(1);
    await tab.press('Review');
    await seesRefusal(tab, 'Give a value for note');
    expect(await page.getByLabel('New note').and(page.locator(':focus')).count()).toBe(1);

    await pick(tab, 'Value of note', 'Null');
    await tab.press('SQL');
    await page.reload();
    await tab.press('A table');
    await tab.sees('2 rows. Nothing is written');
    await tab.press('Review');
    await tab.press('Change 2 rows');
    await tab.sees('Completed, clean: 2 of 2 done.');
    expect(await project.shop.ids("note = 'keep me'")).toEqual([3]);
    expect(await project.shop.ids("id <= 2 and note is null and customer = 'ACME' and price = id")).toEqual([1, 2]);
    await page.getByRole('link', { name: 'New job' }).click();
    expect(await page.getByRole('textbox', { name: 'Filter' }).inputValue()).toBe('');
  });

  it('inserts or updates the rows of a sheet, and deletes with a cascade', async () => {
    await create('teams', "(id integer primary key, name text); insert into teams values (1, 'Old'), (2, 'Other')");
    await create(
      'members',
      '(id integer primary key, team integer references teams); insert into members values (1, 1), (2, 2)',
    );
    const tab = await open('new');
    const { page } = tab;
    await tab.press('A file');
    await tab.press('Insert rows');
    await pick(tab, 'Table', 'shop.teams');
    const sheet = (...rows: [number, string][]) => [['ID', 'Name'], ...rows];
    await drop(tab, 'teams.xlsx', workbook({ 2025: sheet([9, 'Wrong']), 2026: sheet([1, 'Renamed'], [3, 'New']) }));
    await pick(tab, 'Sheet', '2026');
    await tab.sees('Renamed', page.getByRole('region', { name: 'first rows' }));
    await tab.press('Fill the 2 columns with matching names');
    await pick(tab, 'If a row with that key exists', 'Update the row that exists');
    await tab.sees('Renamed', page.getByRole('region', { name: 'Preview' }));
    await tab.audit('new-job-insert');
    await tab.press('Review');
    await tab.press(/^(Insert|Write|Change) \d/);
    await tab.sees('Completed, clean: 2 of 2 done.');
    const names = async () => (await project.shop.query('select name from teams order by id')).map(({ name }) => name);
    expect(await names()).toEqual(['Renamed', 'Other', 'New']);

    await page.getByRole('link', { name: 'New job' }).click();
    await tab.press('Delete rows');
    await pick(tab, 'Table', 'shop.teams');
    await page.getByRole('textbox', { name: 'Filter' }).fill('id = 1');
    await page.getByLabel('Also delete the rows that refer to them').check();
    await tab.sees('members', page.getByRole('region', { name: 'Preview' }));
    await tab.sees(/To delete\s*Renamed/, page.getByRole('region', { name: 'Preview' }));
    await tab.audit('new-job-delete');
    await tab.press('Review');
    await tab.press(/^Delete 1 row/);
    await tab.sees('Completed, clean: 1 of 1 done.');
    expect(await names()).toEqual(['Other', 'New']);
    expect(await project.shop.query('select id from members')).toEqual([{ id: 2 }]);
  });
}
