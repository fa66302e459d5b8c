import type { Answer } from '../../domain/connector.js';
import type { Effect, Receipt } from '../../domain/effect/effect.js';
import { taskCallOf } from '../../domain/effect/task-content.js';
import { at, messageOf } from '../../domain/errors.js';
import type { Json } from '../../domain/json.js';
import { limits } from '../../domain/limits.js';
import type { Row } from '../../domain/value.js';
import type { Declared } from './declared.js';
import { Refusal, refusalIn } from './define.js';
import { cleanText, jsonText, thrownText } from './text.js';

/** Receipts are looked up for one item after another, so one lookup must not hold up the rest for long. */
const lookUpMs = 60_000;

/** A task as the effect engine sees it. */
export function taskEffect(task: Declared): Effect {
  const { name, replay, timeoutMs, version, run, undo, lookUpReceipt, lookUpUndo } = task;
  const common = { replay, timeoutMs, version, check: async (): Promise<void> => {} };
  const howToCheck =
    (what: string): Effect['howToCheck'] =>
    (_, key) =>
      `Look for what ${what} of ${name} does for this item; its idempotency key was ${key}.`;
  const work: Effect = {
    ...common,
    perform: (content, key, signal) =>
      answerOf(task, async () => {
        const receipt = receiptOf(await run(...argumentsOf(task, content, { key, signal })));
        // A reading has nothing to show but its result.
        if (task.reach === 'none' && receipt.remark) throw new Refusal(receipt.remark);
        return receipt;
      }),
    ...((lookUpReceipt || lookUpUndo) && {
      async lookUpReceipt(content, key) {
        const found = await lookUp(task, lookUpReceipt, content, key);
        if (!found) return null;
        // An empty list of matches must not pass for a receipt.
        if (typeof found !== 'object' || !('result' in found)) throw new Error('it must return { result }, or null');
        return receiptOf(found.result);
      },
    }),
    howToCheck: howToCheck('`run`'),
  };
  if (task.reach === 'irreversible') return work;

  const compensation = (receipt: Receipt | undefined): Effect => ({
    ...common,
    perform: (content, key, signal) =>
      answerOf(task, async () => {
        // To undo a reading is to drop its result.
        if (!undo) return { ref: null };
        const [subject, context] = argumentsOf(task, content, { key, signal });
        await undo(subject, Object.defineProperty(context, 'result', { get: () => resultIn(receipt) }));
        return { ref: null };
      }),
    lookUpReceipt: async (content, key) =>
      (await lookUp(task, lookUpUndo, content, key)) === true ? { ref: null } : null,
    howToCheck: howToCheck('`undo`'),
  });
  return { ...work, compensation };
}

function argumentsOf(task: Declared, content: Row, call: { key: string; signal?: AbortSignal }): [unknown, object] {
  const frozen = taskCallOf(content);
  try {
    const input = at('input', () => task.input.parse(frozen.input));
    if (task.kind === 'tool') return [input, call];
    return [at('item', () => task.item.parse(frozen.item)), { ...call, input }];
  } catch (error) {
    throw new Refusal(`it no longer fits the ${task.kind}: ${messageOf(error)}`);
  }
}

async function answerOf({ reach }: Declared, call: () => Promise<Receipt>): Promise<Answer<Receipt>> {
  try {
    return { ok: true, value: await call() };
  } catch (error) {
    const refusal = refusalIn(error);
    if (refusal) return { ok: false, refusal: { ...refusal, cause: cleanText(refusal.cause) } };
    if (reach === 'none') return { ok: false, refusal: { scope: 'item', temporary: true, cause: thrownText(error) } };
    throw new Error(thrownText(error));
  }
}

async function lookUp(task: Declared, code: Declared['lookUpUndo'], content: Row, key: string): Promise<unknown> {
  if (!code) return null;
  try {
    return await within(lookUpMs, (signal) => code(...argumentsOf(task, content, { key, signal })));
  } catch (error) {
    throw new Error(thrownText(error));
  }
}

/** Gives up on a call that only reads, whether or not it heeds its signal. */
export async function within(ms: number, call: (signal: AbortSignal) => unknown): Promise<unknown> {
  const signal = AbortSignal.timeout(ms);
  const late = new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  return Promise.race([late, (async () => call(signal))()]);
}

/** The work has happened whatever it returned, so a value that cannot be kept is only a remark. */
function receiptOf(returned: unknown): Receipt {
  const lost = (why: string): Receipt => ({ ref: null, remark: `what it returned was not kept: ${why}` });
  try {
    const text = jsonText(returned);
    if (text === undefined) return { ref: null, output: {} };
    if (Buffer.byteLength(text) > limits.itemBytes) return lost('it is larger than 1 MB');
    return { ref: null, output: { value: JSON.parse(text) } };
  } catch (error) {
    return lost(thrownText(error));
  }
}

/** Only an undo that asks for a lost result is refused. */
function resultIn(receipt: Receipt | undefined): Json | undefined {
  if (receipt?.output) return receipt.output.value;
  throw new Refusal('`undo` needs what `run` returned, and that is not known. Take it back by hand');
}
