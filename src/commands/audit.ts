// Answers "who changed this row, and what was it before?" from the journals of all runs.
import { z } from 'zod';
import { peopleBehind } from '../domain/audit/people.js';
import type { Audit, RowChange, RowName } from '../domain/audit/report.js';
import { keyAsText, namedKey, type RowKey } from '../domain/audit/typed-key.js';
import { digitsOf, rowOrNull } from '../domain/report/item-view.js';
import { present } from '../domain/report/report.js';
import { scalarSchema } from '../domain/run/correction.js';
import { tableLabel } from '../domain/run/definition.js';
import { knownRow } from '../domain/run/images.js';
import { tableName } from '../domain/run/job.js';
import { fieldOf, toScalars } from '../domain/value.js';
import { counted } from '../domain/words.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Finding, searchRow } from './audit-search.js';
import { auditedTable } from './audited-table.js';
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
  const { findings, warnings } = await searchRow(ledger, audited, text);
  const changes: RowChange[] = [];
  for (const finding of findings) changes.push(...(await changesOf(ledger, finding)));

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

async function changesOf(ledger: Ledger, { run, item, writes }: Finding): Promise<RowChange[]> {
  if (writes.length === 0) return [];
  const reader = ledger.read(run.id);
  const { author, target } = await reader.definition();
  const record = {
    author,
    revisions: await reader.revisions(),
    messages: await reader.messages(),
    decisions: await reader.decisions(),
  };
  return writes.map(({ at, kind, revision, doubt, isRelated, ...images }) => {
    const [before, after] = [rowOrNull(images.before), rowOrNull(images.after)];
    const cause = isRelated && target && `together with ${tableLabel(target.table)} ${item.key}`;
    return {
      ...{ at, run: run.id, title: run.title, plan: run.plan ?? null, item: item.key, kind },
      action: before && after ? 'update' : after ? 'insert' : 'delete',
      ...peopleBehind(record, revision),
      before: before && toScalars(before),
      after: after && toScalars(after),
      ...digitsOf({ before, after }),
      inDoubt: doubt !== null,
      note: present(doubt, cause).join('; ') || null,
    };
  });
}

/** Null for an item that has no row at a target, such as a mail, or an insert whose key is still to be made. */
export async function rowOfItem(ledger: Ledger, runId: string, key: string): Promise<RowName | null> {
  const reader = ledger.read(runId);
  const { target } = await reader.definition();
  const [item] = await reader.items.withKeys([key]);
  const row = item && (knownRow(item) ?? item.frozen.newKey);
  if (!target || !row || target.rowKey.some((field) => fieldOf(row, field) === null)) return null;
  return { table: tableLabel(target.table), key: namedKey(row, target.rowKey) };
}
