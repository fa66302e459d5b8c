import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter, type Payload, type PayloadCodec } from '@temporalio/common';
import type { TemporalClient } from '../commands/temporal/client.js';
import type { Endpoint } from '../commands/temporal/endpoint.js';
import { silentAfterMs } from '../engine/views.js';
import type { Ledger } from '../ledger/ledger.js';
import { searchAttributes } from '../workflows/messages.js';

/**
 * Turns a payload that cannot be read into `undefined`, which a handler then refuses as it does any malformed input.
 * The SDK reads a signal before its handler runs, and a failure there would fail every later task of the workflow.
 */
export const tolerantCodec: PayloadCodec = {
  encode: async (payloads) => payloads,
  decode: async (payloads) => payloads.map(readable),
};

function readable(payload: Payload): Payload {
  try {
    defaultPayloadConverter.fromPayload(payload);
    return payload;
  } catch {
    return defaultPayloadConverter.toPayload(undefined);
  }
}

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

const beatEveryMs = 2000;

/** Beats while this worker can reach Temporal, whatever its runs wait for. Returns the function that ends it. */
export async function startHeartbeat({ heartbeat }: Ledger, temporal: TemporalClient): Promise<() => void> {
  let [isBeating, hasEnded] = [false, false];
  const beat = async (): Promise<void> => {
    if (isBeating) return;
    isBeating = true;
    try {
      await temporal.ping(silentAfterMs / 2);
      if (!hasEnded) await heartbeat.beat();
    } catch {
      // The missing beat is the report.
    }
    isBeating = false;
  };
  await beat();
  const timer = setInterval(beat, beatEveryMs).unref();
  return () => {
    hasEnded = true;
    clearInterval(timer);
  };
}
