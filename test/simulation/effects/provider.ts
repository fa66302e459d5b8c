import type { Answer, Refusal } from '../../../src/domain/connector.js';
import type { Effect, Receipt, Replay } from '../../../src/domain/effect/effect.js';
import { HoldpointError } from '../../../src/domain/errors.js';
import type { Row } from '../../../src/domain/value.js';
import { Injected, type World } from '../world.js';

/** One call, from the moment that a worker makes it. */
export interface Call {
  runId: string;
  key: string;
  content: Row;
  /** What the connection declared to that worker. Only a call made as `keyed` has its key honoured. */
  replay: Replay;
  madeAt: number;
}

/** Hears what the provider sees. No method may let another task run. */
export interface Witness {
  /** Returns a name for the trace. Keys differ from ledger to ledger, so they stay out of it. */
  called(call: Call): Promise<string>;
  /** The worker has its answer, or has heard that there is none. */
  returned(call: Call): void;
  /** `overdue`: it was on its way for so long that the provider has forgotten its key. */
  happened(call: Call, overdue: boolean): Promise<void>;
}

interface Copy {
  call: Call;
  receipt: Receipt;
  at: number;
  indexedAt: number;
}

const refusals = {
  'wrong password': { scope: 'connection', temporary: false },
  outage: { scope: 'connection', temporary: true },
  'bad recipient': { scope: 'item', temporary: false },
  'busy recipient': { scope: 'item', temporary: true },
  'rate limit': { scope: 'connection', temporary: true },
  'long rate limit': { scope: 'connection', temporary: true, retryAfterMs: 2 * 60 * 60 * 1000 },
} satisfies Record<string, Omit<Refusal, 'cause'>>;

type Reason = keyof typeof refusals;
export const reasons = Object.keys(refusals) as Reason[];

/** A fault that lasts a while. */
export type Spell = Reason | 'silence' | 'lookup down' | 'class edited';

/** A mail service of one replay class, with a point before each call arrives and one before its reply does. */
export class Provider {
  private readonly world: World;
  private readonly replay: Replay;
  private readonly hasReceipts: boolean;
  private readonly witness: Witness;
  private readonly copies: Copy[] = [];
  private readonly spells = new Map<Spell, number>();
  private readonly unansweredKeys = new Set<string>();

  constructor(world: World, replay: Replay, hasReceipts: boolean, witness: Witness) {
    this.world = world;
    this.replay = replay;
    this.hasReceipts = hasReceipts;
    this.witness = witness;
  }

  suffer(spell: Spell, ms: number): void {
    this.world.log(`the provider has ${ms} ms of: ${spell}`);
    this.spells.set(spell, this.world.scheduler.now + ms);
  }

  /** As the connection is declared at this moment. */
  connect(): Effect {
    const replay: Replay =
      this.replay.class === 'keyed' && this.has('class edited') ? { class: 'unsafe' } : this.replay;
    const { scheduler } = this.world;
    return {
      replay,
      check: async () => {
        await scheduler.point('read');
        if (this.has('outage') || this.has('wrong password')) throw new HoldpointError('unreachable', 'no login');
      },
      perform: (content, key) => {
        const call = { runId: scheduler.current.runId, key, content, replay, madeAt: scheduler.now };
        return this.perform(call).finally(() => {
          scheduler.current.transactions = ['result'];
          this.witness.returned(call);
        });
      },
      ...(this.hasReceipts && { lookUpReceipt: (_: Row, key: string) => this.lookUp(key) }),
      howToCheck: () => 'Ask the recipient.',
    };
  }

  private has(spell: Spell): boolean {
    return this.world.stormy && this.world.scheduler.now < (this.spells.get(spell) ?? 0);
  }

  private async perform(call: Call): Promise<Answer<Receipt>> {
    const { world } = this;
    const { scheduler, random } = world;
    const name = await this.witness.called(call).catch((error: unknown) => String(world.threw(error)));
    await scheduler.point('call');
    const isSilent = this.has('silence');
    if (world.strikes('call lost', isSilent ? 0.3 : 0.04)) throw this.silence(call, `${name} is lost`);
    if (world.strikes('call lands late', 0.05)) {
      scheduler.spawn('other', 'network', call.runId, async () => {
        await scheduler.sleep(random.between(50, 2500));
        await this.arrive(call, name);
      });
      throw this.silence(call, `${name} is held up`);
    }
    const answer = await this.arrive(call, name);
    await scheduler.point('reply');
    if (isSilent || world.strikes('reply lost', 0.08)) throw this.silence(call, `the reply to ${name} is lost`);
    return answer;
  }

  private silence({ key }: Call, what: string): Injected {
    const { world } = this;
    world.log(what);
    this.unansweredKeys.add(key);
    if (world.strikes('password changed after a silence', 0.1)) {
      this.suffer('wrong password', world.random.between(200, 1500));
    }
    return new Injected('no answer');
  }

  private async arrive(call: Call, name: string): Promise<Answer<Receipt>> {
    const { world } = this;
    const { now } = world.scheduler;
    const refusal = this.refusal();
    if (refusal) {
      world.log(`${name} is refused: ${refusal.cause}`);
      world.count(`refused for ${refusal.cause}`);
      if (this.unansweredKeys.has(call.key)) world.count(`${refusal.cause} after a silence`);
      return { ok: false, refusal };
    }
    const { replay } = call;
    // Repeating a safe call does no harm, which is as good as a key that is kept for ever.
    const keptForMs = replay.class === 'keyed' ? replay.keptForMs : replay.class === 'safe' ? Infinity : 0;
    const earlier = this.copies.findLast((copy) => copy.call.key === call.key && copy.call.replay.class !== 'unsafe');
    if (earlier && now < earlier.at + keptForMs) {
      world.log(`${name} is known by its key`);
      world.count(`harmless ${replay.class} repeat`);
      return { ok: true, value: earlier.receipt };
    }
    const receipt = { ref: `mail ${this.copies.length + 1}` };
    const lagMs = world.strikes('receipt lags', 0.3) ? world.random.between(200, 4000) : 0;
    this.copies.push({ call, receipt, at: now, indexedAt: now + lagMs });
    world.log(`${name} goes out as ${receipt.ref}`);
    const overdue = replay.class === 'keyed' && earlier !== undefined && now - call.madeAt > keptForMs / 10;
    await this.witness.happened(call, overdue).catch((error: unknown) => world.threw(error));
    return { ok: true, value: receipt };
  }

  private refusal(): Refusal | null {
    const { world } = this;
    const cause =
      reasons.find((reason) => this.has(reason)) ??
      (world.strikes('single refusal', 0.1) ? world.random.pick(reasons) : null);
    if (!cause) return null;
    const wait = cause === 'rate limit' && { retryAfterMs: world.random.pick([0, 100, 400, 2500]) };
    return { cause, ...refusals[cause], ...wait };
  }

  private async lookUp(key: string): Promise<Receipt | null> {
    const { world } = this;
    await world.scheduler.point('lookup');
    if (this.has('lookup down') || world.strikes('lookup fails', 0.1)) throw new Injected('the lookup is down');
    const copy = this.copies.find(({ call }) => call.key === key);
    const isIndexed = copy !== undefined && copy.indexedAt <= world.scheduler.now;
    world.count(isIndexed ? 'receipt found' : copy ? 'receipt not indexed yet' : 'no receipt to find');
    return isIndexed ? copy.receipt : null;
  }
}
