import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Ledger, type LedgerSettings } from '../../src/ledger/ledger.js';
import { createDatabase, hasPostgres } from '../support/postgres.js';
import { type Dialect, openSession } from '../support/project-shop.js';

export const dialects: Dialect[] = hasPostgres ? ['sqlite', 'postgres'] : ['sqlite'];

/** A place with no ledger in it yet. */
export async function emptyPlace(dialect: Dialect): Promise<LedgerSettings> {
  if (dialect === 'postgres') return { type: 'postgres', url: await createDatabase() };
  const folder = mkdtempSync(join(tmpdir(), 'holdpoint-ledger-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return { type: 'sqlite', file: join(folder, 'state', 'ledger.db') };
}

export async function open(place: LedgerSettings, clock?: () => number): Promise<Ledger> {
  const ledger = await Ledger.open(place, clock);
  onTestFinished(() => ledger.close());
  return ledger;
}

/** Runs SQL behind the ledger's back. */
export async function directly(place: LedgerSettings, sql: string) {
  const session = await openSession(place.type, place.type === 'sqlite' ? place.file : place.url);
  try {
    if (place.type === 'postgres') await session.exec('set search_path = holdpoint');
    return await session.query(sql);
  } finally {
    await session.close();
  }
}
