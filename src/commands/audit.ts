// Answers "who changed this row, and what was it before?" from the journals of all runs.
import { z } from 'zod';
import { rowIdIn } from '../domain/audit/changed-table.js';
import { peopleBehind } from '../domain/audit/people.js';
import type { Audit, RowChange, RowName } from '../domain/audit/report.js';
import { keyAsText, namedKey, type RowKey, readKey, storedForms } from '../domain/audit/typed-key.js';
import { writesIn } from '../domain/audit/writes.js';
import { digitsOf } from '../domain/report/item-view.js';
import { present } from '../domain/report/report.js';
import { scalarSchema } from '../domain/run/correction.js';
import { tableLabel } from '../domain/run/definition.js';
import { originalRow } from '../domain/run/frozen.js';
import type { Item } from '../domain/run/item.js';
import { tableName } from '../domain/run/job.js';
import { fieldOf, type Row, toScalars } from '../domain/value.js';
import { counted } from '../domain/words.js';
import type { Ledger } from '../ledger/ledger.js';
import { type AuditedTable, auditedTable } from './audited-table.js';
import { type Context, checked } from './context.js';

const querySchema = z.object({
  table: tableName,
  key: z.union([scalarSchema, z.array(scalarSchema), z.record(z.string(), scalarSchema)], "give the row's key"),
});

const mostRunsNamed = 5;

export async function audit(context: Context, table: string, key: RowKey): Promise<Audit> {
  const { ledger } = context;
  checked(querySchema, { table, key });
  const text = keyAsText(key);
  const audited = await auditedTable(context, table);
  const { items, warnings } = await findItems(ledger, audited, text);
  const changes: RowChange[] = [];
  for (const { runId, item } of items) changes.push(...(await changesBy(ledger, runId, item)));

  // Read last, so that it has a run whose prune began meanwhile.
  const runs = (await Promise.all(audited.known.map((known) => ledger.rows.prunedRuns(known)))).flat();
  const pruned = [...new Set(runs.filter(({ approved, writes }) => approved && writes > 0).map(({ id }) => id))];
  const named = `${pruned.slice(0, mostRunsNamed).join(', ')}${pruned.length > mostRunsNamed ? ', …' : ''}`;
  return {
    table: audited.label,
    key: text,
    changes: changes.filter(({ run }) => !pruned.includes(run)).sort((a, b) => a.at.localeCompare(b.at)),
    pruned,
    warnings: present(
      audited.warning,
      ...warnings,
      pruned.length > 0 &&
        `${counted(pruned.length, 'pruned run')} wrote to this table (${named}), so changes of this row may be missing.`,
    ),
  };
}

/** Runs may know a table's rows by different keys. A whole row, the table's or a run's copy, leads from one to another. */
async function findItems(
  ledger: Ledger,
  { label, known, table }: AuditedTable,
  text: string,
): Promise<{ items: { runId: string; item: Item }[]; warnings: string[] }> {
  const { primaryKey = [], columns = [] } = table?.shape ?? {};
  const all = [primaryKey, ...known.map(({ key }) => key)].filter((key) => key.length > 0);
  const keys = [...new Map(all.map((key) => [key.join(), key])).values()];
  if (keys.length === 0) return { items: [], warnings: [] };
  const typed = readKey(text, label, keys, { primaryKey, columns });

  const found = new Map<string, { runId: string; item: Item }>();
  const [asked, unasked] = [new Set<string>(), new Set(known)];
  const lookUp = async (rows: readonly Row[]): Promise<void> => {
    for (const [index, changed] of known.entries()) {
      for (const row of rows.filter((row) => changed.key.every((field) => fieldOf(row, field) !== null))) {
        const rowId = rowIdIn(changed, row);
        unasked.delete(changed);
        if (asked.has(`${index} ${rowId}`)) continue;
        asked.add(`${index} ${rowId}`);
        for (const { runId, position } of await ledger.rows.itemsOn(changed, rowId)) {
          const [item] = await ledger.read(runId).items.at([position]);
          if (item) found.set(`${position} ${runId}`, { runId, item });
        }
      }
    }
  };
  await lookUp(storedForms(typed, columns));
  // The database knows best which spellings are one key, as under a collation that ignores case.
  const [current = []] = (known.length > 0 && (await table?.find(Object.keys(typed), [typed]).catch(() => null))) || [];
  if (current.length === 1) await lookUp(current);
  await lookUp([...found.values()].map(({ item }) => originalRow(item.frozen)));

  const others = new Set([...unasked].map(({ key }) => key.map((field) => `${field}=…`).join(',')));
  return {
    items: [...found.values()],
    warnings: [...others].map((form) => `Some runs know this table's rows by another key. For those, ask for ${form}`),
  };
}

async function changesBy(ledger: Ledger, runId: string, item: Item): Promise<RowChange[]> {
  const reader = ledger.read(runId);
  const { title, plan = null, writesRest = false } = await reader.load();
  const writes = writesIn(await reader.items.journal(item.position), writesRest);
  if (writes.length === 0) return [];
  const record = {
    author: (await reader.definition()).author,
    revisions: await reader.revisions(),
    messages: await reader.messages(),
    decisions: await reader.decisions(),
  };
  return writes.map(({ at, kind, revision, before, after, doubt }) => ({
    ...{ at, run: runId, title, plan, item: item.key, kind },
    ...peopleBehind(record, revision),
    before: toScalars(before),
    after: toScalars(after),
    ...digitsOf({ before, after }),
    inDoubt: doubt !== null,
    note: doubt,
  }));
}

/** Null for an item that has no row at a target, such as a mail. */
export async function rowOfItem(ledger: Ledger, runId: string, key: string): Promise<RowName | null> {
  const reader = ledger.read(runId);
  const { target } = await reader.definition();
  const [item] = await reader.items.withKeys([key]);
  if (!target || !item?.rowId) return null;
  const [, , ...values] = JSON.parse(item.rowId);
  const row = Object.fromEntries(target.rowKey.map((field, index) => [field, values[index]]));
  return { table: tableLabel(target.table), key: namedKey(row, target.rowKey) };
}
