import type { Attempt } from '../../actions/attempt.js';
import { isBadInput } from '../../domain/errors.js';
import type { Reading } from '../../domain/messages/read-message.js';
import { remarkIn } from '../../domain/messages/remarks.js';
import { supersedes } from '../../domain/messages/replacing.js';
import type { Selection } from '../../domain/messages/selection.js';
import { type Understanding, understand } from '../../domain/messages/understand.js';
import { isAmong } from '../../domain/rules/second-person.js';
import type { Correction } from '../../domain/run/correction.js';
import type { Definition } from '../../domain/run/definition.js';
import { barePause, cancelNotice, type StoredMessage, terminationNotice } from '../../domain/run/message.js';
import { checkCorrection } from './check-correction.js';
import { ModelReader } from './model-reader.js';

/** An unanswered message that is neither a remark, nor taken back by a later one. */
export interface OpenMessage {
  message: StoredMessage;
  /** Its writer, and for a picked suggestion also the writer of the message that it answers. */
  writers: string[];
  /** Null if it is unclear. */
  correction: Correction | null;
  /** Unset if it needed no reading in this attempt. */
  understanding?: Understanding;
}

/** Reads a run's unanswered messages in order. One that gives no correction is marked with the reason. */
export class MessageReader {
  open: OpenMessage[] = [];
  private readonly model: ModelReader;

  constructor(
    private readonly attempt: Attempt,
    private readonly definition: Definition,
    private readonly selection: Selection,
  ) {
    this.model = new ModelReader(attempt, definition, (reading) => this.checked(reading));
  }

  get corrections(): Correction[] {
    return this.open.flatMap(({ correction }) => correction ?? []);
  }

  /** The last open correction of these people. */
  lastBy(writers: readonly string[]): OpenMessage | undefined {
    return this.open.findLast((one) => one.correction && wrote(writers, one));
  }

  async read(messages: readonly StoredMessage[]): Promise<void> {
    for (const message of messages) {
      if (message.fate) continue;
      const answered = messages.find(({ number }) => number === message.answers);
      const writers = [message.actor, ...(answered ? [answered.actor] : [])];
      if (answered && !answered.fate) {
        await this.attempt.change((tx) => tx.closeMessage(answered, 'answered'));
        this.open = this.open.filter((one) => one.message !== answered);
      }
      // A pick takes back what its suggestion spoke of, whoever picks it.
      const owner = (answered ?? message).actor;
      if (!message.correction && isAboutTheRun(message.text)) {
        if (message.unclear === null) await this.takeRemark(message, owner);
      } else if (message.unclear === null) await this.take(message, writers, owner);
      else this.open.push({ message, writers, correction: null });
    }
  }

  private async takeRemark(message: StoredMessage, owner: string): Promise<void> {
    const last =
      message.answers === undefined ? this.open.findLast((one) => wrote([owner], one)) : this.lastBy([owner]);
    const withdrawn = remarkIn(message.text) === 'withdraw' && last;
    // In one commit, or a second attempt would withdraw a second message.
    await this.attempt.change(async (tx) => {
      await tx.markUnclear(message.number, 'it asks for no correction');
      if (withdrawn) await tx.closeMessage(withdrawn.message, 'withdrawn');
    });
    this.open = this.open.filter((one) => one !== withdrawn);
  }

  private async take(message: StoredMessage, writers: string[], owner: string): Promise<void> {
    const own = this.lastBy([owner]);
    const known = message.correction ?? message.meaning ?? message.reading;
    const understanding = known
      ? undefined
      : await understand(message.text, this.selection, own?.correction ?? undefined);
    const plain: Understanding = understanding ?? { kind: 'correction', correction: known ?? {} };
    const asksModel = plain.kind === 'unclear' && !plain.isAmbiguous;
    const reading = this.checked((asksModel && (await this.model.read(message, this.corrections))) || plain);
    if (reading.kind === 'unclear') {
      await this.attempt.change((tx) => tx.markUnclear(message.number, reading.why));
      this.open.push({ message, writers, correction: null, understanding });
      return;
    }
    const { correction, replaces } = reading;
    // Whoever previews a second undo has dropped the first.
    const givesWay = (earlier: Correction): boolean =>
      (correction.undo && earlier.undo) || supersedes(correction, earlier, this.selection);
    // Another person's correction stays, so that no item that they left out is written.
    const replaced = this.open.filter(
      (one) => one.correction && wrote([owner], one) && ((replaces && one === own) || givesWay(one.correction)),
    );
    // What a message means can depend on those before it, so it is stored in the commit that replaces them.
    if (understanding || replaced.length > 0) {
      await this.attempt.change(async (tx) => {
        for (const one of replaced) await tx.closeMessage(one.message, 'replaced');
        await tx.noteOnMessage(message, { meaning: correction });
      });
    }
    this.open = [
      ...this.open.filter((one) => !replaced.includes(one)),
      { message, writers, correction, understanding },
    ];
  }

  private checked(reading: Reading): Reading {
    if (reading.kind === 'unclear') return reading;
    try {
      return { ...reading, correction: checkCorrection(this.attempt.context, this.definition, reading.correction) };
    } catch (error) {
      if (isBadInput(error)) return { kind: 'unclear', why: error.message };
      throw error;
    }
  }
}

function isAboutTheRun(text: string): boolean {
  return remarkIn(text) !== null || barePause.test(text) || [cancelNotice, terminationNotice].includes(text);
}

function wrote(people: readonly string[], { writers }: OpenMessage): boolean {
  return people.some((person) => isAmong(person, writers));
}
