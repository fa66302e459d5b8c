// Compiled, never run: each expected error proves that a type has not decayed to `any`.
import { z } from 'zod';
import { defineTask, defineTool } from '../../../src/connectors/tasks/define.js';

const input = z.object({ customer: z.string(), limit: z.number().default(10) });
const item = z.object({ id: z.number(), due: z.coerce.date() });

defineTask({
  input,
  item,
  async *items({ limit }) {
    yield { id: limit, due: '2026-01-01' };
  },
  async run(order, { input, key, signal }) {
    signal.throwIfAborted();
    // @ts-expect-error An item has no such field.
    order.name;
    // @ts-expect-error The input has no such field.
    input.client;
    return { ticket: order.id + input.limit, at: order.due, key };
  },
  undo(order, { result }) {
    // @ts-expect-error The ledger gives a date back as text.
    result.at.getTime();
    return [result.ticket.toFixed(), result.at.toUpperCase(), order.due.getTime()];
  },
  lookUpReceipt: (_, { key }) => ({ result: { ticket: 1, at: new Date(), key } }),
  replay: { keyedFor: '24h' },
});

// @ts-expect-error The items do not fit `item`.
defineTask({ item, items: () => [{ id: 'one', due: '' }], run() {} });
// @ts-expect-error The key is no field.
defineTask({ item, key: 'number', run() {} });
// @ts-expect-error A receipt holds what `run` returns.
defineTask({ item, run: () => 1, lookUpReceipt: () => ({ result: 'one' }) });
// @ts-expect-error A key has a lifetime.
defineTask({ item, run() {}, replay: 'keyed' });

defineTool({
  description: 'Finds',
  input,
  run: ({ customer }) => [customer],
  undo(_, { result }) {
    // @ts-expect-error It is a list of texts.
    result[0]?.toFixed();
  },
});
