import type { Attempt } from '../../actions/attempt.js';
import { HoldpointError, isBadInput } from '../../domain/errors.js';
import { type Reading, readMessage } from '../../domain/messages/read-message.js';
import type { Correction } from '../../domain/run/correction.js';
import { type Definition, itemColumns } from '../../domain/run/definition.js';
import { flatten } from '../../domain/run/frozen.js';
import { barePause, type StoredMessage } from '../../domain/run/message.js';
import { revise } from '../../domain/run/revision.js';
import { checkCorrection } from './check-correction.js';

export interface Understood {
  number: number;
  correction: Correction;
}

/** The corrections in the run's unanswered messages. A message that gives none is marked with the reason. */
export async function readMessages(attempt: Attempt, definition: Definition, through: number): Promise<Understood[]> {
  const understood: Understood[] = [];
  const check = (reading: Reading): Reading => checked(attempt, definition, reading);
  const model = new ModelReader(attempt, definition, check);
  for (const message of await attempt.reader.messages(attempt.run.answered)) {
    if (message.unclear !== null || message.number > through) continue;
    const plain = await read(attempt, definition, message);
    const earlier = understood.map(({ correction }) => correction);
    const reading = check(plain.kind === 'unclear' ? ((await model.read(message, earlier)) ?? plain) : plain);
    if (reading.kind === 'correction') understood.push({ number: message.number, correction: reading.correction });
    else await attempt.change((tx) => tx.markUnclear(message.number, reading.why));
  }
  return understood;
}

async function read(attempt: Attempt, definition: Definition, message: StoredMessage): Promise<Reading> {
  const known = message.correction ?? message.reading;
  if (known) return { kind: 'correction', correction: known };
  const nouns = [definition.source.table, definition.target?.table].flatMap(
    (table) => table?.name.split('.').at(-1) ?? [],
  );
  // The last word of a name such as archiveOrders says what the task's items are.
  nouns.push(...(definition.job.task?.name.match(/[A-Z]?[a-z]+$/)?.map((word) => word.toLowerCase()) ?? []));
  const reading = readMessage(message.text, {
    columns: itemColumns(definition),
    params: definition.params,
    nouns,
    settable: definition.target?.table.columns ?? definition.outlet?.task?.input,
  });
  if (reading.kind !== 'search') return reading;
  for await (const items of attempt.reader.items.pages(attempt.pageSize)) {
    for (const item of items) reading.see(flatten(item.frozen));
    await attempt.context.heartbeat();
  }
  return reading.conclude();
}

function checked(attempt: Attempt, definition: Definition, reading: Reading): Reading {
  if (reading.kind === 'unclear') return reading;
  try {
    return { kind: 'correction', correction: checkCorrection(attempt.context, definition, reading.correction) };
  } catch (error) {
    if (isBadInput(error)) return { kind: 'unclear', why: error.message };
    throw error;
  }
}

/** Asks the model about the messages of a stopped run that could not be read without it. */
export class ModelReader {
  /** A person is waiting for the report, so a model that is down is not tried for each further message. */
  private outage: Reading | null = null;

  constructor(
    private readonly attempt: Attempt,
    private readonly definition: Definition,
    private readonly check: (reading: Reading) => Reading,
  ) {}

  /** Null if there is no model, or nothing to ask. `earlier` are the corrections of the messages before this one. */
  async read(message: StoredMessage, earlier: readonly Correction[]): Promise<Reading | null> {
    if (barePause.test(message.text)) return null;
    const reading =
      this.outage ?? (await this.ask(message.text, earlier).catch((error: unknown) => this.failed(error)));
    // Kept whoever holds the fence by now, so that no message is asked about twice, or read in two ways.
    if (reading?.kind === 'correction') await this.attempt.record((tx) => tx.keepReading(message, reading.correction));
    else if (reading) await this.attempt.record((tx) => tx.markUnclear(message.number, reading.why));
    return reading;
  }

  private async ask(text: string, earlier: readonly Correction[]): Promise<Reading | null> {
    const { context, reader } = this.attempt;
    const interpret = context.interpreter?.();
    if (!interpret) return null;
    return interpret({
      text,
      definition: this.definition,
      revision: revise(await reader.revision(), earlier),
      breakdown: (await reader.preview())?.breakdown ?? [],
      objectTo: (correction) => {
        const reading = this.check({ kind: 'correction', correction });
        return reading.kind === 'unclear' ? reading.why : null;
      },
    });
  }

  private failed(error: unknown): Reading {
    if (!(error instanceof HoldpointError)) throw error;
    const reading: Reading = { kind: 'unclear', why: `it needs the model, which has failed. ${error.message}` };
    if (error.code === 'unreachable') this.outage = reading;
    return reading;
  }
}
