import { SeenKeys } from '../../connectors/files/seen-keys.js';
import type { Declared } from '../../connectors/tasks/declared.js';
import { jsonText, thrownText } from '../../connectors/tasks/text.js';
import { Unselectable } from '../../domain/errors.js';
import type { Json } from '../../domain/json.js';
import type { Definition } from '../../domain/run/definition.js';
import { fieldOf, keyText, type Row } from '../../domain/value.js';
import { number } from '../../domain/words.js';
import type { Resources } from '../attempt.js';
import { runInput } from '../rules.js';
import { compileInput } from './content.js';
import { taskNamed } from './declared.js';
import { toRowValue } from './fields.js';

const pageRows = 500;
const pageBytes = 2 * 1024 * 1024;

/** The input before there is any item. Throws `bad_input` if it does not fit the task, or reads an item. */
export function inputWithoutItem(task: Declared, definition: Definition): Record<string, Json> {
  const { job, params, plan } = definition;
  const shape = { columns: [], lookups: {}, current: null, memberColumns: null, params: Object.keys(params) };
  const render = compileInput(task, job, {}, { ...shape, steps: plan !== undefined });
  return render({ frozen: { row: {} }, ...runInput(definition) });
}

/** A task's own items. An iterable has no cursor, so they always come from the start. */
export async function* ownPages(
  resources: Resources,
  definition: Definition,
): AsyncGenerator<{ rows: Row[]; cursor: string }> {
  const task = await taskNamed(resources, definition.job.task?.name ?? '');
  const { key, columns } = definition.source;
  const input = task.input.parse(inputWithoutItem(task, definition));
  const keys = new SeenKeys();
  let [count, bytes, rows] = [0, 0, [] as Row[]];
  try {
    for await (const item of await listOf(task, input)) {
      count += 1;
      if (item === null || typeof item !== 'object') throw new Error(`item ${number(count)} is no object`);
      const text = jsonText(Object.fromEntries(columns.map(({ name }) => [name, Reflect.get(item, name)]))) ?? '{}';
      const fields: Record<string, Json> = JSON.parse(text);
      const present = columns.filter(({ name }) => Object.hasOwn(fields, name));
      const row = Object.fromEntries(
        present.map((field) => [field.name, toRowValue(fields[field.name] ?? null, field)]),
      );
      const empty = key.find((field) => fieldOf(row, field) === null);
      if (empty !== undefined) throw new Error(`item ${number(count)} has no ${empty}, which is its key`);
      const first = keys.firstRow(keyText(row, key), count);
      if (first !== count) {
        throw new Error(`items ${number(first)} and ${number(count)} both have the key ${keyText(row, key)}`);
      }
      rows.push(row);
      bytes += text.length;
      if (rows.length < pageRows && bytes < pageBytes) continue;
      yield { rows, cursor: String(count) };
      [bytes, rows] = [0, []];
    }
    yield { rows, cursor: String(count) };
  } catch (error) {
    // The cause may quote an item, so it goes to the ledger and not into history.
    throw new Unselectable(`\`items\` of the task ${task.name} failed: ${thrownText(error)}`);
  } finally {
    keys.close();
  }
}

async function listOf({ items }: Declared, input: unknown): Promise<Iterable<unknown> | AsyncIterable<unknown>> {
  const list = await items?.(input);
  if (Symbol.iterator in Object(list) || Symbol.asyncIterator in Object(list)) return list as Iterable<unknown>;
  throw new Error('it must give a list, an iterable or an async iterable');
}
