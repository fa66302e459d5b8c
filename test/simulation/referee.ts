import { isDeepStrictEqual } from 'node:util';
import type { Command, Reply } from '../../src/domain/run/command.js';
import { type Item, itemStates } from '../../src/domain/run/item.js';
import type { Job } from '../../src/domain/run/job.js';
import type { Message } from '../../src/domain/run/message.js';
import { activeStates, type Run } from '../../src/domain/run/run.js';
import { statusOf } from '../../src/domain/run/status.js';
import type { Ledger } from '../../src/ledger/ledger.js';
import type { Stage } from './scenario.js';
import type { World } from './world.js';

const cleanStates = ['done', 'unchanged', 'excluded', 'undone'];
const isClean = ({ state, effect }: Item): boolean =>
  state === 'duplicate' ? !effect?.duplicateOf?.inDoubt : cleanStates.includes(state);

/** How many records a job may have in hand, and so write after a stop. */
export function boundOf(job: Job | undefined): number {
  return (job?.pace?.batch ?? 1) * (job?.pace?.concurrency ?? 1);
}

/** What people have said to one run and been told, kept apart from the ledger. */
class Dialogue {
  run: Run;
  /** The run before the latest transaction. */
  previous: Run;
  approved = false;
  unanswered: Message[] = [];
  /** Null while nothing has told the run to stop. */
  writesSinceStop: number | null = null;
  readonly messageIds = new Set<string>();
  readonly replies = new Map<string, Reply>();
  /** Digests that have been answered, or overtaken by a message. */
  readonly spent = new Set<string>();

  constructor(run: Run) {
    this.run = run;
    this.previous = run;
  }

  get isUninterruptible(): boolean {
    return this.approved && this.run.policy === 'confirm_then_run';
  }
}

/** Checks the promises that hold whatever the target is. */
export class Referee {
  /** Reading it lets no other task run. */
  readonly ledger: Ledger;
  private readonly world: World;
  private readonly dialogues = new Map<string, Dialogue>();

  constructor(world: World, ledger: Ledger) {
    this.world = world;
    this.ledger = ledger;
  }

  get runs(): Run[] {
    return [...this.dialogues.values()].map(({ run }) => run);
  }

  latest(runId: string): Run {
    return this.dialogue(runId).run;
  }

  created(run: Run): void {
    this.dialogues.set(run.id, new Dialogue(run));
  }

  /** The target has taken a write of a run that messages stop. */
  wrote(runId: string, job: Job): void {
    const { world } = this;
    const bound = boundOf(job);
    const dialogue = this.dialogue(runId);
    if (dialogue.writesSinceStop !== null) {
      dialogue.writesSinceStop += 1;
      world.count('write after a stop');
      if (dialogue.writesSinceStop === 2 && job.pace?.batch) world.count('batch after a stop');
      if (dialogue.writesSinceStop === (job.pace?.batch ?? 1) + 1) world.count('second lane after a stop');
      world.check(dialogue.writesSinceStop <= bound, 'P1', `${runId} wrote more than ${bound} after it was stopped`);
    }
    this.acted(runId);
  }

  /** A run has written to its target, or begun a call. */
  acted(runId: string): void {
    const { approved, run } = this.dialogue(runId);
    this.world.check(approved, 'P4', `${runId} acted without approval`);
    const isAtWork = ['running', 'pausing', 'blocked'].includes(run.state);
    this.world.check(isAtWork, 'P2', `${runId} acted while it was ${run.state}`);
  }

  stored(runId: string, message: Message): void {
    const dialogue = this.dialogue(runId);
    if (dialogue.messageIds.has(message.id)) {
      this.world.count('repeated message');
      this.checkUnchanged(dialogue, 'P8', `the repeat of ${message.id}`);
      return;
    }
    dialogue.messageIds.add(message.id);
    const { state, digest } = dialogue.previous;
    this.world.count(`message while ${state}`);
    if (dialogue.isUninterruptible) {
      const goesOn = dialogue.run.state === state && dialogue.run.digest === digest && !message.correction;
      this.world.check(goesOn, 'P5', `${message.id} changed the course of ${runId}`);
      return;
    }
    dialogue.unanswered.push(message);
    dialogue.writesSinceStop ??= 0;
    // Resuming a blocked run answers no message, so a message need not overtake that question.
    if (digest !== null && state !== 'blocked') dialogue.spent.add(digest);
  }

  replied(stage: Stage, command: Command, reply: Reply): void {
    const { world } = this;
    const dialogue = this.dialogue(command.runId);
    const first = dialogue.replies.get(command.id);
    dialogue.replies.set(command.id, first ?? reply);
    if (first) {
      world.count('repeated command');
      world.check(isDeepStrictEqual(first, reply), 'P8', `the repeat of ${command.id} got another answer`);
      this.checkUnchanged(dialogue, 'P8', `the repeat of ${command.id}`);
    } else if (reply.accepted) this.accepted(stage, dialogue, command);
    else {
      world.count(`${reply.code} command`);
      this.checkUnchanged(dialogue, 'P4', `the refused ${command.id}`);
    }
  }

  async committed(stage: Stage, run: Run): Promise<void> {
    const dialogue = this.dialogue(run.id);
    dialogue.previous = dialogue.run;
    dialogue.run = run;
    const bound = boundOf(stage.jobs[run.id]);
    this.world.check(run.counts.started <= bound, 'P1', `${run.id} has more than ${bound} intents open`);
    await stage.committed?.(run);
    if (run.events === dialogue.previous.events) return;
    this.world.log(`${run.id} is ${run.state}${run.cause ? `: ${run.cause}` : ''}`);
    this.world.count(`run ${run.state}`);
    this.world.check(!dialogue.isUninterruptible || run.state !== 'paused', 'P5', `${run.id} has paused`);
    if (!activeStates.includes(run.state)) await this.checkAccount(stage, run.id);
  }

  async checkAccount(stage: Stage, runId: string): Promise<void> {
    const { world } = this;
    const { run, unanswered } = this.dialogue(runId);
    const items = await this.ledger.read(runId).items.page({ limit: 10_000 });
    const status = statusOf(run);
    for (const state of itemStates) {
      const count = items.filter((item) => item.state === state).length;
      if (count > 0) world.count(`item ${state}`);
      world.check(status.counts[state] === count, 'P7', `${runId} has ${count} ${state}, but counts`, status.counts);
    }
    const clean = run.state === 'completed' && items.every(isClean) && status.owed.undo + status.owed.redo === 0;
    if (run.effects)
      world.check(status.live === status.counts.done, 'P9', `${runId} says ${status.live} live`, status.counts);
    world.check(status.clean === clean, 'P7', `${runId} says that clean is ${status.clean}`, status.counts);
    if (run.state === 'blocked') return;

    world.check(status.counts.started === 0, 'P2', `${runId} is ${run.state} with a write in doubt`);
    const neverRan = run.state === 'aborted' && !run.approved;
    if (run.state !== 'paused' && !neverRan) {
      world.check(unanswered.length === 0, 'P2', `${runId} is ${run.state} past a message`, unanswered);
    }
    if (run.state === 'completed') {
      const owed = items.filter((item) => item.due !== null).map((item) => item.key);
      world.check(owed.length === 0, 'P7', `${runId} is completed, with work owed on`, owed);
    }
    await stage.checkAtRest(run, items, unanswered);
  }

  private accepted(stage: Stage, dialogue: Dialogue, command: Command): void {
    const { seen, type } = command;
    const { state, digest } = dialogue.previous;
    this.world.count(`accepted ${type}`);
    if (seen !== null) {
      this.world.check(seen === digest && !dialogue.spent.has(seen), 'P4', `the stale ${command.id} was accepted`);
    }
    if (type === 'abort' && dialogue.isUninterruptible) {
      this.world.check(state === 'blocked', 'P5', `${command.runId} was aborted while it was ${state}`);
    }
    if (digest !== null) dialogue.spent.add(digest);
    const answers = type === 'abort' || state === 'paused';
    stage.decided(command, answers ? dialogue.unanswered.splice(0) : []);
    if (type === 'approve') dialogue.approved = true;
    if (type === 'abort') dialogue.writesSinceStop ??= 0;
    else if (dialogue.unanswered.length === 0) dialogue.writesSinceStop = null;
  }

  private checkUnchanged({ run, previous }: Dialogue, promise: string, what: string): void {
    this.world.check(isDeepStrictEqual(plain(run), plain(previous)), promise, `${what} changed ${run.id}`);
  }

  private dialogue(runId: string): Dialogue {
    const dialogue = this.dialogues.get(runId);
    if (!dialogue) throw new Error(`The simulation has no run ${runId}.`);
    return dialogue;
  }
}

/** As the ledger stores it. */
function plain(run: Run): unknown {
  return JSON.parse(JSON.stringify(run));
}
