import { pageSizeFor } from '../actions/attempt.js';
import { conditionParser } from '../actions/rules.js';
import { matches } from '../domain/condition/index.js';
import { badInput, isBadInput } from '../domain/errors.js';
import { refuseIfPruned } from '../domain/pruning.js';
import { type Definition, itemColumns, sourceColumns } from '../domain/run/definition.js';
import { flatten } from '../domain/run/frozen.js';
import type { Item } from '../domain/run/item.js';
import {
  mostPointedItems,
  type Part,
  type Pointing,
  pointingSchema,
  rowsText,
  valueAt,
} from '../domain/run/pointing.js';
import { isUninterruptible, type Run } from '../domain/run/run.js';
import { sameValue } from '../domain/value.js';
import { number } from '../domain/words.js';
import { checkFileCorrection } from '../engine/correct/check-correction.js';
import { labelOf } from '../engine/select/breakdown.js';
import { noSuchItem, type RunReader } from '../ledger/run-reader.js';
import { type Context, checked } from './context.js';
import { amendRun } from './correct.js';
import { interrupt, type MessageOptions } from './interrupt.js';
import type { WaitOptions } from './wait.js';

/** Makes an ordinary correction of what a person points at, and waits for its proposal. */
export async function pointInRun(
  context: Context,
  runId: string,
  pointing: Pointing,
  options: MessageOptions & WaitOptions,
): Promise<Run> {
  const { action, at } = checked(pointingSchema, pointing);
  const reader = context.ledger.read(runId);
  const run = await reader.load();
  refuseIfPruned(run, 'cannot be corrected');
  const pause = async (): Promise<void> => {
    const { state } = await reader.load();
    if (state === 'running' && !isUninterruptible(run)) await interrupt(context, runId, { text: 'pause' }, {});
  };
  const pointer = new Pointer(reader, await reader.definition(), pageSizeFor(run.largestItemBytes), pause);
  const condition = await pointer.conditionFor(at);
  const correction = action === 'undo' ? { exclude: condition, undo: true as const } : { [action]: condition };
  return amendRun(context, runId, correction, options);
}

class Pointer {
  constructor(
    private readonly reader: RunReader,
    private readonly definition: Definition,
    private readonly pageSize: number,
    private readonly pause: () => Promise<void>,
  ) {}

  async conditionFor(at: Pointing['at']): Promise<string> {
    if ('keys' in at) return this.byKeys(await this.withKeys(at.keys));
    const { field } = at;
    const part = ('part' in at && at.part) || 'record';
    if (part === 'record') this.checkField(field);
    const [item] =
      'key' in at
        ? await this.withKeys([at.key])
        : await this.find(1, (one) => labelOf(valueAt(one, part, field)) === at.value);
    if (!item) throw badInput(`No item has that value in ${field}. Nothing was changed.`);
    return this.byValue(item, part, field);
  }

  private checkField(field: string): void {
    const { definition } = this;
    if (itemColumns(definition).some(({ name }) => name === field)) return;
    const isOfMembers = sourceColumns(definition).some(({ name }) => name === field);
    throw badInput(
      isOfMembers
        ? `This run has one item for each ${definition.groupBy?.join(' and ')}, so ${field} cannot pick among them. Nothing was changed.`
        : `The items have no field ${JSON.stringify(field)}. Nothing was changed.`,
    );
  }

  /** What no condition can name, such as text in a column of numbers or a mail's subject, goes by its items' keys. */
  private async byValue(item: Item, part: Part, field: string): Promise<string> {
    const isOwnField = part === 'record' || (part === 'before' && this.definition.target?.isSource);
    const condition = isOwnField && this.exactCondition([field], [item]);
    if (condition) return condition;
    if (
      part !== 'record' &&
      !Object.hasOwn((part === 'after' ? item.goal : item.frozen.current) ?? item.frozen.row, field)
    ) {
      throw badInput(`Item ${item.key} has no field ${JSON.stringify(field)} there. Nothing was changed.`);
    }
    const value = valueAt(item, part, field);
    const alike = await this.find(mostPointedItems + 1, (one) => sameValue(valueAt(one, part, field), value));
    if (alike.length <= mostPointedItems) return this.byKeys(alike);
    throw badInput(
      `No condition can name that value of ${field}, and more than ${number(mostPointedItems)} items have it. Pick them by another field.`,
    );
  }

  private byKeys(items: Item[]): string {
    const { groupBy, source } = this.definition;
    const condition = this.exactCondition(groupBy ?? source.key, items);
    if (condition) return condition;
    throw badInput("No condition can name such a key, as it does not fit its column's type. Pick by another field.");
  }

  /** Null unless it can be written, and holds for each of the items. */
  private exactCondition(fields: readonly string[], items: Item[]): string | null {
    const { definition } = this;
    const columns = fields.flatMap((field) => itemColumns(definition).filter(({ name }) => name === field));
    const rows = items.map(({ frozen }) => flatten(frozen));
    try {
      const text = rowsText(columns, rows);
      const condition = conditionParser(definition)(text);
      checkFileCorrection(definition, { exclude: text });
      return rows.every((row) => matches(condition, row)) ? text : null;
    } catch (error) {
      if (isBadInput(error)) return null;
      throw error;
    }
  }

  private async withKeys(keys: string[]): Promise<Item[]> {
    const items = await this.reader.items.withKeys(keys);
    const known = new Set(items.map(({ key }) => key));
    const missing = keys.find((key) => !known.has(key));
    if (missing !== undefined) throw noSuchItem(this.reader.id, missing);
    return items.sort((a, b) => a.position - b.position);
  }

  /** The stop must not wait for a long search, so the run pauses before a second page is read. */
  private async find(most: number, test: (item: Item) => boolean): Promise<Item[]> {
    const found: Item[] = [];
    for await (const page of this.reader.items.pages(this.pageSize)) {
      found.push(...page.filter(test));
      if (found.length >= most) break;
      if (page.length === this.pageSize) await this.pause();
    }
    return found;
  }
}
