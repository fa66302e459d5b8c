import { type CallContext, defineTask, defineTool, z } from 'holdpoint';
import { desk } from './desk.js';

const input = z.object({ count: z.number().default(3), label: z.string().default('red') });
const item = z.object({ id: z.number(), status: z.string() });
type Item = z.infer<typeof item>;
type Context = CallContext & { input: z.infer<typeof input> };

async function* items({ count }: { count: number }): AsyncGenerator<Item> {
  for (let id = 1; id <= count; id++) yield { id, status: id % 3 === 0 ? 'cancelled' : 'open' };
}

const run = async ({ id }: Item, context: Context) => ({ ticket: await desk().put(id, context.input.label, context) });
const undo = ({ id }: Item, context: Context & { result: { ticket: number } }) =>
  desk().take(id, context.result.ticket, context);
const lookUpReceipt = (_: Item, { key }: Context) => {
  const ticket = desk().ticketsByKey.get(key);
  return ticket ? { result: { ticket } } : null;
};
const keyed = async ({ id }: Item, context: Context) => ({
  ticket: await desk().put(id, context.input.label, context, true),
});
const base = { input, item, items, run };

export const labelOrders = defineTask({ ...base, description: 'Labels orders', undo });
export const labelSafely = defineTask({ ...base, run: keyed, undo, replay: 'safe' });
export const labelWithReceipts = defineTask({
  ...base,
  undo,
  lookUpReceipt,
  lookUpUndo: (_, { key }) => desk().ticketsByKey.has(key),
});
export const labelInHaste = defineTask({ ...base, undo, timeout: '100ms' });
export const labelRows = defineTask({ input, item, run, undo });

export const stamp = defineTask(base);
export const stampSafely = defineTask({ ...base, replay: 'safe' });
export const stampKeyed = defineTask({ ...base, run: keyed, replay: { keyedFor: '1h' } });
export const stampWithReceipts = defineTask({ ...base, lookUpReceipt });

export const inspect = defineTask({
  ...base,
  readOnly: true,
  run: async (order, context) => ({ ...(await run(order, context)), tags: [order.status] }),
});

export const echo = defineTask({
  input: z.object({ items: z.array(z.any()) }),
  item: z.object({ id: z.number(), note: z.any().optional(), at: z.coerce.date().optional() }),
  items: (given) => given.items,
  readOnly: true,
  run: ({ note, at }) => ({ note, year: at?.getUTCFullYear() }),
});

export const findOrder = defineTool({
  name: 'find_order',
  description: 'Finds an order',
  input: z.object({ customer: z.string() }),
  readOnly: true,
  run: ({ customer }) => ({ order: { id: 7, note: `{{ ${customer} }}` } }),
});

export const labelOrder = defineTool({
  name: 'label_order',
  description: 'Labels one order',
  input: z.object({ id: z.number(), label: z.string() }),
  run: async (given, context) => ({ ticket: await desk().put(given.id, given.label, context) }),
  undo: ({ id }, context) => desk().take(id, context.result.ticket, context),
});
