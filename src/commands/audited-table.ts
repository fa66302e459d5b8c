// Matches the table that a person names with the tables that the ledger knows.
import { withOneLoopback } from '../connectors/connections.js';
import { chooseTable } from '../connectors/sql/table-name.js';
import type { ChangedTable } from '../domain/audit/changed-table.js';
import type { Table } from '../domain/connector.js';
import { HoldpointError } from '../domain/errors.js';
import { tableLabel } from '../domain/run/definition.js';
import type { Context } from './context.js';

export interface AuditedTable {
  label: string;
  /** Null if it is dropped, or its database does not answer. */
  table: Table | null;
  known: ChangedTable[];
  warning: string | null;
}

export async function auditedTable(context: Context, label: string): Promise<AuditedTable> {
  const all = await context.ledger.rows.tables();
  try {
    // With its columns given as none, a REST resource is not listed to learn them.
    const { ref, table } = await (await context.resources()).connections.resolve(label, []);
    // Two resources with one path hold the same records.
    const named = all.filter(({ name }) => ref.rest || name === ref.name);
    const addresses = [ref.identity, ...(await otherAddresses(context, table, named))];
    return {
      label: tableLabel(ref),
      table,
      known: at(addresses, all).filter((known) => named.includes(known)),
      warning: null,
    };
  } catch (error) {
    const remembered = error instanceof HoldpointError && fromLedgerAlone(context, label, all, error);
    if (remembered) return remembered;
    throw error;
  }
}

function at(addresses: readonly string[], tables: readonly ChangedTable[]): ChangedTable[] {
  const wanted = new Set(addresses.map(withOneLoopback));
  const isThere = ({ address, database }: ChangedTable): boolean =>
    wanted.has(withOneLoopback(address)) || wanted.has(withOneLoopback(database));
  const databases = new Set(tables.filter(isThere).map(({ database }) => database));
  return tables.filter(({ database }) => databases.has(database));
}

/** Runs name a database by the first address that the ledger saw. Those of earlier releases name it by their own. */
async function otherAddresses(context: Context, table: Table, tables: readonly ChangedTable[]): Promise<string[]> {
  const id = await table.databaseId?.();
  if (!id) return [];
  const { ledger, config, resources } = context;
  const [first, noted] = [await ledger.notes.get('database', id), await ledger.notes.all('database')];
  const unnoted = tables.map(({ database }) => database).filter((database) => !noted.includes(database));
  const addresses = first === null ? [] : [String(first)];
  for (const name of unnoted.length > 0 ? config().connectionNames : []) {
    try {
      const { identity } = config().connection(name);
      if (!unnoted.includes(identity)) continue;
      const other = await (await resources()).connections.resolve(`${name}.${table.shape.name}`);
      if ((await other.table.databaseId?.()) === id) addresses.push(identity);
    } catch (error) {
      // A connection that is broken must not keep another's table from its audit.
      if (!(error instanceof HoldpointError)) throw error;
    }
  }
  return addresses;
}

/** The database cannot say which spellings are one table, so `tables` is compared with the names that runs have stored. */
function fromLedgerAlone(
  { config }: Context,
  label: string,
  all: readonly ChangedTable[],
  cause: HoldpointError,
): AuditedTable | null {
  const connection = label.slice(0, label.indexOf('.'));
  const { identity, tables } = config().connection(connection);
  const there = at([identity], all);
  const choices = [...new Set(there.map(({ name }) => name))].map((name) => ({
    spellings: [name, name.replace(/^public\./, '')] satisfies [string, string],
  }));
  const storedName = (spelling: string): string | null => {
    try {
      return chooseTable(spelling, choices).spellings[0];
    } catch {
      return null;
    }
  };
  const name = storedName(label.slice(connection.length + 1));
  if (name === null || (tables && !tables.some((allowed) => storedName(allowed) === name))) return null;
  return {
    label: tableLabel({ connection, name }),
    table: null,
    known: there.filter((known) => known.name === name),
    warning: `The table cannot be read, so the key must be spelled as it was stored. ${cause.message}`,
  };
}
