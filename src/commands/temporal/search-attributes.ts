import { Client, Connection } from '@temporalio/client';
import { searchAttributes } from '../../workflows/messages.js';
import type { Endpoint } from './endpoint.js';

/** Temporal's `IndexedValueType`. */
const wanted = { [searchAttributes.title]: 1, [searchAttributes.state]: 2 };

/** Adds our search attributes to the namespace where that is allowed. Returns whether they can be used. */
export async function registerSearchAttributes(endpoint: Endpoint, notify: (notice: string) => void): Promise<boolean> {
  const { address, namespace } = endpoint;
  const connection = Connection.lazy({ address, ...endpoint.connection });
  const client = new Client({ connection, namespace });
  const succeeds = (call: () => Promise<unknown>): Promise<boolean> =>
    connection.withDeadline(Date.now() + 10_000, call).then(
      () => true,
      () => false,
    );
  // Temporal Cloud has no operator service, but anyone may search.
  const query = `${searchAttributes.state} = 'paused' and ${searchAttributes.title} = 'any'`;
  const usable = (): Promise<boolean> => succeeds(() => client.workflow.count(query));
  try {
    if (await usable()) return true;
    for (const [name, type] of Object.entries(wanted)) {
      await succeeds(() =>
        connection.operatorService.addSearchAttributes({ namespace, searchAttributes: { [name]: type } }),
      );
    }
    if (await usable()) return true;
    notify(
      `Runs cannot be searched by state in the Temporal UI. Add the search attributes ${searchAttributes.state} (Keyword) and ${searchAttributes.title} (Text) to the namespace ${namespace}.`,
    );
    return false;
  } finally {
    await connection.close();
  }
}
