// Finds the journalled writes of the row that a typed key means.
import { rowIdUnder } from '../domain/audit/changed-table.js';
import { checkNumbers, readKey, storedForms } from '../domain/audit/typed-key.js';
import { type JournalledWrite, type SoughtRow, writesIn, writesOf } from '../domain/audit/writes.js';
import { knownRow } from '../domain/run/images.js';
import type { Item } from '../domain/run/item.js';
import type { Run } from '../domain/run/run.js';
import { fieldOf, pick, type Row } from '../domain/value.js';
import type { Ledger } from '../ledger/ledger.js';
import type { AuditedTable } from './audited-table.js';

/** What one item did to the row. */
export interface Finding {
  run: Run;
  item: Item;
  writes: JournalledWrite[];
}

/** Runs may know a table's rows by different keys. A whole row, the table's or a run's copy, leads from one to another. */
export async function searchRow(
  ledger: Ledger,
  { label, known, table }: AuditedTable,
  text: string,
): Promise<{ findings: Finding[]; warnings: string[] }> {
  const { primaryKey = [], columns = [] } = table?.shape ?? {};
  const all = [primaryKey, ...known.map(({ key }) => key)].filter((key) => key.length > 0);
  const keys = [...new Map(all.map((key) => [key.join(), key])).values()];
  if (keys.length === 0) return { findings: [], warnings: [] };
  const typed = readKey(text, label, keys, { primaryKey, columns });
  const fields = Object.keys(typed);

  const found = new Map<string, Finding>();
  const [asked, unasked] = [new Set<string>(), new Set(known)];
  const lookUp = async (rows: readonly Row[]): Promise<void> => {
    for (const [index, changed] of known.entries()) {
      for (const row of rows.filter((row) => changed.key.every((field) => fieldOf(row, field) !== null))) {
        const sought = { table: changed, rowId: rowIdUnder(changed, row), named: pick(row, fields) };
        unasked.delete(changed);
        if (asked.has(`${index} ${sought.rowId}`)) continue;
        asked.add(`${index} ${sought.rowId}`);
        for (const { runId, position } of await ledger.rows.itemsOn(changed, sought.rowId)) {
          const finding = await findingAt(ledger, runId, position, sought);
          if (finding) found.set(`${runId} ${position} ${sought.rowId}`, finding);
        }
      }
    }
  };
  await lookUp(storedForms(typed, columns));
  // The database knows best which spellings are one key, as under a collation that ignores case.
  const [current = []] = (known.length > 0 && (await table?.find(fields, [typed]).catch(() => null))) || [];
  if (current.length === 1) await lookUp(current);
  const copies = [...found.values()].flatMap(({ item, writes }) =>
    writes.map(({ isRelated, before, after }) => ({ ...(isRelated ? {} : knownRow(item)), ...after, ...before })),
  );
  await lookUp(copies.filter((copy) => fields.every((field) => Object.hasOwn(copy, field))));

  // SQLite keeps text in any column, so this is asked only now.
  if (found.size === 0) checkNumbers(typed, columns);

  const others = new Set([...unasked].map(({ key }) => key.map((field) => `${field}=…`).join(',')));
  return {
    findings: [...found.values()],
    warnings: [...others].map((form) => `Some runs know this table's rows by another key. For those, ask for ${form}`),
  };
}

/** Null if a prune has just taken the item. */
async function findingAt(ledger: Ledger, runId: string, position: number, row: SoughtRow): Promise<Finding | null> {
  const reader = ledger.read(runId);
  const [run, [item]] = [await reader.load(), await reader.items.at([position])];
  if (!item) return null;
  const writes = writesIn(await reader.items.journal(position), run.writesRest ?? false);
  return { run, item, writes: writesOf(row, item, writes) };
}
