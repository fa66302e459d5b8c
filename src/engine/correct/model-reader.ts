import type { Attempt } from '../../actions/attempt.js';
import { HoldpointError } from '../../domain/errors.js';
import type { Reading } from '../../domain/messages/read-message.js';
import type { Correction } from '../../domain/run/correction.js';
import type { Definition } from '../../domain/run/definition.js';
import type { StoredMessage } from '../../domain/run/message.js';
import { revise } from '../../domain/run/revision.js';

/** Asks the model about the messages of a stopped run that could not be read without it. */
export class ModelReader {
  /** A person is waiting for the report, so a model that is down is not tried for each further message. */
  private outage: Reading | null = null;

  constructor(
    private readonly attempt: Attempt,
    private readonly definition: Definition,
    private readonly check: (reading: Reading) => Reading,
  ) {}

  /** Null if there is no model. `earlier` are the corrections of the messages before this one. */
  async read(message: StoredMessage, earlier: readonly Correction[]): Promise<Reading | null> {
    const reading =
      this.outage ?? (await this.ask(message.text, earlier).catch((error: unknown) => this.failed(error)));
    // Kept whoever holds the fence by now, so that no message is asked about twice, or read in two ways.
    if (reading?.kind === 'correction')
      await this.attempt.record((tx) => tx.noteOnMessage(message, { reading: reading.correction }));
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
