import { HoldpointError } from '../../src/domain/errors.js';
import { outlineOf } from '../../src/domain/report/outline.js';
import { type Command, type ReadyCommand, type Reply, replySchema } from '../../src/domain/run/command.js';
import { activeStates, endStates, type Run } from '../../src/domain/run/run.js';
import { decideCommand } from '../../src/engine/run-state.js';
import type { Ledger } from '../../src/ledger/ledger.js';
import type { Referee } from './referee.js';
import type { Stage, Words } from './scenario.js';
import type { Workflows } from './workflows.js';
import type { World } from './world.js';

export interface Cast {
  world: World;
  ledger: Ledger;
  referee: Referee;
  stage: Stage;
  workflows: Workflows;
}

/** The people who steer the runs: careless while faults are on, and patient afterwards. */
export class People {
  private readonly cast: Cast;
  /** Everything that has been sent, to be sent again at any later time. */
  private readonly sent: { runId: string; send(): Promise<void> }[] = [];
  private readonly digests: string[] = [];

  constructor(cast: Cast) {
    this.cast = cast;
  }

  /** Called on every tick while faults are on. */
  meddle(run: Run): void {
    const { world, stage, workflows } = this.cast;
    const { random, scheduler } = world;
    const act = (work: () => Promise<void>, runId = run.id): unknown => scheduler.spawn('other', 'person', runId, work);
    const resting = !activeStates.includes(run.state);
    if (random.chance(resting ? 0.12 : 0.002)) act(() => this.choose(run.id));
    // Little of a run's time is spent at its target, and that is when a message is hardest to honour.
    const busy = run.state === 'running' && scheduler.current.runId === run.id && scheduler.current.isAtTarget;
    const urge = busy || endStates.includes(run.state) || run.state === 'needs_decision' ? 0.05 : 0.004;
    if (random.chance(urge)) act(() => this.say(run.id, stage.compose(run.id)));
    if (random.chance(0.02)) act(() => this.watch(run.id));
    if (world.strikes('blind command', 0.004)) act(() => this.send(this.blindCommand(run)));
    if (world.strikes('terminate', 0.002)) workflows.terminate(run.id);
    if (this.sent.length > 0 && world.strikes('repeat', 0.01)) {
      const { send, runId } = random.pick(this.sent);
      act(send, runId);
    }
  }

  /** Takes the run to its end, retries what has failed, has the last word, and takes it to its end again. */
  async finish(runId: string): Promise<void> {
    await this.seeThrough(runId);
    await this.choose(runId);
    await this.seeThrough(runId);
    const words = this.cast.stage.lastWords();
    if (words) await this.say(runId, words);
    await this.seeThrough(runId);
  }

  private async seeThrough(runId: string): Promise<void> {
    const { world, referee } = this.cast;
    while (!endStates.includes(referee.latest(runId).state)) {
      if (activeStates.includes(referee.latest(runId).state)) await this.watch(runId);
      else await this.choose(runId);
      await world.scheduler.sleep(200);
    }
  }

  /** As a waiting client does. It wakes no other run, so a wake-up that the engine loses shows as a hang. */
  private async watch(runId: string): Promise<void> {
    const { referee, workflows } = this.cast;
    const { state } = referee.latest(runId);
    if (state === 'pausing' || (activeStates.includes(state) && !workflows.isOpen(runId))) await workflows.wake(runId);
  }

  /** Takes one of the choices in the run's report. */
  private async choose(runId: string): Promise<void> {
    const { world, referee, stage } = this.cast;
    const { random } = world;
    const run = referee.latest(runId);
    const reader = referee.ledger.read(runId);
    const [definition, revision, preview] = [
      await reader.definition(),
      await reader.revision(),
      await reader.preview(),
    ];
    const messages = await reader.messages(run.answered);
    const choices = outlineOf({
      run,
      definition,
      revision,
      preview,
      messages,
      now: referee.ledger.clock(),
    }).choices.map(({ command }) => command);
    const onward = choices.filter(({ type }) => type !== 'abort');
    if (run.digest !== null) {
      this.digests.push(run.digest);
      world.check(onward.length > 0, 'P2', `${runId} is ${run.state}, and offers no way on`);
    }
    const mayAbort = world.stormy && random.chance(run.approved ? 0.25 : 0.03);
    const options = mayAbort ? choices : world.stormy && random.chance(0.5) ? onward : onward.slice(0, 1);
    if (options.length === 0) return;
    if (world.strikes('hesitation', 0.1)) await world.scheduler.sleep(random.between(50, 1500));
    const choice = random.pick(options);
    const command = stage.vary?.(choice) ?? choice;
    await this.send(command);
    // The same decision under a new id, as when a person runs the command line twice.
    if (world.strikes('double send', 0.1)) await this.send(command);
  }

  private blindCommand({ id: runId, digest, approved, effects }: Run): ReadyCommand {
    const { world, stage } = this.cast;
    const { random } = world;
    const seen = random.pick([digest ?? 'none', ...this.digests.slice(-2)]);
    if (effects && random.chance(0.4)) {
      const resolve: ReadyCommand = { type: 'resolve', runId, seen, keys: 'all', outcome: 'repeat' };
      return stage.vary?.(resolve) ?? resolve;
    }
    const type = random.pick(['approve', 'accept', 'resume', 'abort', 'retry'] as const);
    return type === 'retry' || (type === 'abort' && approved) ? { type, runId, seen: null } : { type, runId, seen };
  }

  private send(ready: ReadyCommand): Promise<void> {
    const { world, ledger, referee, stage, workflows } = this.cast;
    const command: Command = { ...ready, id: `command ${this.sent.length}`, actor: 'someone' };
    const { runId, seen: _, type, ...options } = ready;
    return this.remember(runId, async () => {
      await workflows.wake(runId);
      const heard = onReply(ledger, (reply) => {
        const outcome = reply.accepted ? 'accepted' : reply.code;
        world.log(`${runId} ${command.id}, ${type} ${JSON.stringify(options)}: ${outcome}`);
        referee.replied(stage, command, reply);
      });
      await decideCommand(heard, command);
      await workflows.wake(runId);
    });
  }

  private say(runId: string, words: Words): Promise<void> {
    const { world, ledger, referee, workflows } = this.cast;
    const message = { ...words, id: `message ${this.sent.length}`, actor: 'someone' };
    return this.remember(runId, async () => {
      try {
        await ledger.storeMessage(runId, message);
      } catch (error) {
        if (!(error instanceof HoldpointError && error.code === 'refused')) throw error;
        world.count('refused message');
        return;
      }
      world.log(`${runId} ${message.id}: ${message.text}`);
      referee.stored(runId, message);
      if (world.strikes('lost signal', 0.1)) return;
      await world.scheduler.point('signal');
      await workflows.wake(runId);
    });
  }

  private remember(runId: string, send: () => Promise<void>): Promise<void> {
    this.sent.push({ runId, send });
    return send();
  }
}

/** Reports a decision at its commit. By the time `decideCommand` returns, other tasks may have acted on it. */
function onReply(ledger: Ledger, report: (reply: Reply) => void): Ledger {
  const watched: Ledger = Object.create(ledger);
  watched.change = async (runId, work) => {
    const result = await ledger.change(runId, work);
    const { data: reply } = replySchema.safeParse(result);
    if (reply) report(reply);
    return result;
  };
  return watched;
}
