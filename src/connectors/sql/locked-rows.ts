import type { Answer, LockedRows, Write } from '../../domain/connector.js';
import { type Row, sameRow } from '../../domain/value.js';
import type { Selection, Transaction } from './driver.js';
import { answer } from './refused.js';
import { pipelined, RowSteps } from './row-steps.js';
import type { Statements } from './statements.js';

/** A write that was sent before anyone had seen its row. */
interface Tried extends Write {
  stored: Promise<Row>;
}

/** Takes over the transaction: it ends here if the rows cannot be locked. */
export function lockRows(transaction: Transaction, statements: Statements, keys: Row[]): Promise<LockedRows> {
  const steps = new RowSteps(transaction, statements);
  return opened(steps, steps.lockAll(keys));
}

async function opened(steps: RowSteps, rows: Promise<(Row | null)[]>, tried?: Tried): Promise<LockedRows> {
  try {
    return new OpenRows(steps, await rows, tried);
  } catch (error) {
    await steps.transaction.rollback();
    throw error;
  }
}

export class OpenRows implements LockedRows {
  private ended = false;
  /** After a failed write the transaction may hold part of it, or be gone, so that the next would commit by itself. */
  private failure: unknown;

  constructor(
    private readonly steps: RowSteps,
    readonly rows: (Row | null)[],
    private tried?: Tried,
  ) {}

  write(key: Row, values: Row, readsWhole?: boolean): Promise<Answer<Row>> {
    const { tried } = this;
    const wasTried = tried && sameRow(tried.key, key) && sameRow(tried.values, values);
    if (wasTried) this.tried = undefined;
    return this.change(() => (wasTried ? tried.stored : this.steps.write({ key, values, readsWhole })));
  }

  writeAll(writes: readonly Write[]): Promise<Answer<Row[]>> {
    return this.change(() => this.steps.writeAll(writes));
  }

  select(selection: Selection): Promise<Row[]> {
    this.checkOpen();
    return this.steps.transaction.select(selection);
  }

  commit(): Promise<Answer<null>> {
    return answer(async () => {
      this.checkOpen();
      if (this.failure) {
        await this.rollback();
        throw this.failure;
      }
      this.ended = true;
      await this.steps.transaction.commit();
      return null;
    });
  }

  async rollback(): Promise<void> {
    if (this.ended) return;
    this.ended = true;
    await this.steps.transaction.rollback();
  }

  commitAndTry(next: Write): [Promise<Answer<null>>, Promise<Answer<LockedRows>>] | undefined {
    this.checkOpen();
    if (this.failure || !this.steps.transaction.chain) return undefined;
    this.ended = true;
    const [committed, transaction] = this.steps.transaction.chain();
    const steps = new RowSteps(transaction, this.steps.statements);
    const rows = steps.lock(next.key).then((row) => [row]);
    const tried = { key: next.key, values: next.values, stored: pipelined(steps.write(next)) };
    return [answer(() => committed.then(() => null)), pipelined(answer(() => opened(steps, rows, tried)))];
  }

  private change<T>(work: () => Promise<T>): Promise<Answer<T>> {
    return answer(async () => {
      this.checkOpen();
      if (this.failure) throw this.failure;
      try {
        return await work();
      } catch (error) {
        this.failure = error;
        throw error;
      }
    });
  }

  private checkOpen(): void {
    if (this.ended) throw new Error('The transaction has already ended.');
    if (this.tried) throw new Error('The transaction holds a write that was only tried.');
  }
}
