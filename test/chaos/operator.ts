import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../src/domain/errors.js';
import { type Client, HoldpointError, type PlanView, type RunView } from '../../src/index.js';
import type { Round } from './round.js';

const looksBeforeWaiting = 50;

interface Watchable<View> {
  progress(id: string): Promise<{ state: string; awaiting: unknown }>;
  wait(id: string, options: { timeoutMs: number }): Promise<View>;
}

const hasCode = (error: unknown, ...codes: string[]) => error instanceof HoldpointError && codes.includes(error.code);

/** A careful person at the public client, for one round. */
export class Operator {
  readonly client: Client;
  readonly deeds = { repeats: 0, resumes: 0, resolved: 0 };
  /** The last thing that went wrong, to explain a round that does not finish. */
  lastSeen = 'none';
  private readonly round: Round;
  private readonly quiet: () => Promise<void>;

  /** `quiet` resolves once no attempt that has begun can still reach the provider. */
  constructor(client: Client, round: Round, quiet: () => Promise<void>) {
    this.client = client;
    this.round = round;
    this.quiet = quiet;
  }

  /** Repeats a call that got no answer. A command or a message keeps its id. */
  async insist<T>(call: (ids: { commandId: string; messageId: string }) => Promise<T>): Promise<T> {
    const ids = { commandId: randomUUID(), messageId: randomUUID() };
    for (; ; await sleep(200)) {
      try {
        return await call(ids);
      } catch (error) {
        if (!hasCode(error, 'unreachable', 'timeout')) throw error;
        this.lastSeen = messageOf(error);
        if (hasCode(error, 'unreachable')) this.deeds.repeats++;
      }
    }
  }

  /** Returns the run once it rests for another reason than a fault. */
  async attend(): Promise<RunView> {
    for (;;) {
      const run = await this.atRest(this.client);
      const digest = run.awaiting?.digest;
      if (run.state === 'needs_decision') await this.resolve(run);
      else if (run.state === 'blocked') await this.resume((ids) => this.client.resume(run.id, { digest, ...ids }));
      else if (await this.hasOnlyLateRefusals(run)) await this.resume((ids) => this.client.retry(run.id, ids));
      else return run;
    }
  }

  async attendPlan(): Promise<PlanView> {
    for (;;) {
      const plan = await this.atRest(this.client.plan);
      const digest = plan.awaiting?.digest;
      if (plan.run?.state === 'needs_decision') await this.resolve(plan.run);
      else if (plan.state !== 'blocked' && plan.state !== 'needs_decision') return plan;
      else await this.resume((ids) => this.client.plan.resume(plan.id, { digest, ...ids }));
    }
  }

  /** `wait` looks far more often, which would take much of the machine from the workers. */
  private atRest<View>(subject: Watchable<View>): Promise<View> {
    return this.insist(async () => {
      for (let looks = 0; looks < looksBeforeWaiting; looks++) {
        const { state, awaiting } = await subject.progress(this.round.name);
        if (awaiting || state === 'completed') break;
        await sleep(200);
      }
      return subject.wait(this.round.name, { timeoutMs: 3000 });
    });
  }

  private async resume(command: (ids: { commandId: string }) => Promise<unknown>): Promise<void> {
    if (await this.unlessOvertaken(command)) this.deeds.resumes++;
  }

  /** A thawed worker may prove that an unknown item never went out. That fails it, for a person to retry. No other failure is excused. */
  private async hasOnlyLateRefusals({ id, state, counts }: RunView): Promise<boolean> {
    if (state !== 'completed' || counts.failed === 0) return false;
    const { items } = await this.insist(() => this.client.itemPage(id, { state: 'failed' }));
    return items.every(({ reason }) => reason?.startsWith('it did not happen ('));
  }

  /** Decides the unknown items by what the recipients have. Each decision takes one outcome, so some may be left. */
  private async resolve({ id, awaiting }: RunView): Promise<void> {
    await this.quiet();
    const { items } = await this.insist(() => this.client.itemPage(id, { state: 'unknown' }));
    const got = JSON.stringify((await this.round.deliveries()).map(({ to }) => to));
    const arrived = items.filter(({ after }) => got.includes(`"${/\w+@\w+\.test/.exec(JSON.stringify(after))?.[0]}"`));
    const [outcome, decided] = arrived.length > 0 ? (['happened', arrived] as const) : (['repeat', items] as const);
    if (decided.length === 0) return;
    const decision = { digest: awaiting?.digest ?? '', keys: decided.map(({ key }) => key), outcome };
    const wasTaken = await this.unlessOvertaken((ids) => this.client.resolve(id, { ...decision, ...ids }));
    if (wasTaken) this.deeds.resolved += decided.length;
  }

  /** A thawed worker's late answer, or a message, may have moved the run on since it was looked at. */
  private async unlessOvertaken(command: (ids: { commandId: string }) => Promise<unknown>): Promise<boolean> {
    try {
      await this.insist(command);
      return true;
    } catch (error) {
      if (!hasCode(error, 'stale', 'refused')) throw error;
      this.lastSeen = messageOf(error);
      await sleep(200);
      return false;
    }
  }
}
