import { connectorOf } from '../connectors/index.js';
import type { Column } from '../domain/column.js';
import { HoldpointError, isBadInput } from '../domain/errors.js';
import type { Project } from './context.js';

export interface ConnectionView {
  name: string;
  type: string;
}

export interface TableView {
  /** As a job names it: `connection.table`. */
  name: string;
  primaryKey: string[];
  /** `writable` says whether a job may set it. */
  columns: (Column & { writable: boolean })[];
}

/** `kind` keeps those that take this action, such as `send`, or with `database` those that have only tables. */
export function listConnections({ config }: Project, kind?: string): ConnectionView[] {
  return [...config().connectionTypes]
    .filter(([, type]) => kind === undefined || kind === (connectorOf(type).effects?.action ?? 'database'))
    .map(([name, type]) => ({ name, type }));
}

/** Those that jobs may use, without the connection's name. */
export async function listTables(context: Project, connection: string): Promise<string[]> {
  checkExists(context, connection);
  return (await context.resources()).connections.tableNames(connection);
}

export async function describeTable(context: Project, connection: string, name: string): Promise<TableView> {
  checkExists(context, connection);
  const { connections } = await context.resources();
  const { ref, table } = await connections.resolve(`${connection}.${name}`);
  const mayBeSet = (field: string): boolean => {
    try {
      connections.checkWritable(ref, [field]);
      return true;
    } catch (error) {
      if (isBadInput(error)) return false;
      throw error;
    }
  };
  const { primaryKey, columns, writable } = table.shape;
  return {
    name: `${connection}.${ref.name}`,
    primaryKey,
    columns: columns.map((column) => ({
      ...column,
      writable: writable && !column.generated && !primaryKey.includes(column.name) && mayBeSet(column.name),
    })),
  };
}

function checkExists({ config }: Project, connection: string): void {
  if (config().connectionNames.includes(connection)) return;
  throw new HoldpointError('not_found', `There is no connection ${JSON.stringify(connection)}.`);
}
