import type { Effect } from '../domain/effect/effect.js';
import { HoldpointError, messageOf } from '../domain/errors.js';
import { counted, duration, shorten } from '../domain/words.js';
import type { ConnectionSettings, GuardedConnection } from './connector.js';

/** Lists the tables, and opens each that the config names. */
export async function checkTables(settings: ConnectionSettings, connection: GuardedConnection): Promise<string> {
  const names = await connection.tableNames();
  for (const name of settings.tables ?? []) await connection.table(name);
  return listedTables(settings, names, 'table');
}

export function listedTables({ readOnly }: ConnectionSettings, names: string[], noun: string): string {
  return `${counted(names.length, noun)}${readOnly ? ', read-only' : ''}: ${shorten(names.join(', '), 200)}`;
}

/** Tries the provider and its receipts, and says what becomes of an attempt that gets no answer. */
export async function checkEffect(
  { identity }: ConnectionSettings,
  connection: GuardedConnection,
  note = '',
): Promise<string> {
  const effect = await connection.effect();
  await effect.check();
  await effect.lookUpReceipt?.({}, '0'.repeat(32)).catch((error: unknown) => {
    throw new HoldpointError('unreachable', `${identity} answers, but its receipts do not: ${messageOf(error)}`);
  });
  return `${identity}${note}; after a lost answer, ${remedyOf(effect)}`;
}

function remedyOf({ replay, lookUpReceipt }: Effect): string {
  if (replay.class === 'safe') return 'the call is repeated';
  if (replay.class === 'keyed') return `the call is repeated with its key, for ${duration(replay.keptForMs)}`;
  return lookUpReceipt ? 'its receipt is looked up' : 'a person decides';
}
