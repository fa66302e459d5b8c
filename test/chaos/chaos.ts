import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../src/domain/errors.js';
import { Random } from '../simulation/random.js';
import { until } from '../support/project-hold.js';
import { Dealer, type Dealt } from './dealer.js';
import { Operator } from './operator.js';
import { Round } from './round.js';
import { scheduleOf } from './schedule.js';
import type { Stage } from './stage.js';
import { type Harm, Verdict } from './verdict.js';
import type { Listener, Stop, WorkerProcess } from './workers.js';
import { type Workload, workloads } from './workloads.js';

/** What must come of taking each part out. */
export const harmWithout = { gate: 'writes past the stop bound', intent: 'duplicates' } satisfies Record<string, Harm>;

export interface Options {
  faults: number;
  seed: number;
  without?: keyof typeof harmWithout;
}

const workerCount = 3;
/** A round that is not over so long after the last fault is stuck. */
const longestLullMs = 240_000;

/** Plays the workloads side by side, round after round, until the faults are spent. */
export class Chaos implements Listener {
  readonly verdict = new Verdict();
  readonly dealer: Dealer;
  readonly rounds = new Map<string, { round: Round; operator: Operator; isOver: boolean }>();
  sabotageTookHold = false;
  private readonly stage: Stage;
  private readonly options: Options;
  private readonly callers = new Map<string, WorkerProcess>();
  /** The recipients of calls that a provider has in hand. */
  private readonly inHand: string[] = [];
  private readonly taken = new Set<string>();
  private failedStart = '';

  constructor(stage: Stage, options: Options, onDealt: (fault: Dealt) => void) {
    this.stage = stage;
    this.options = options;
    this.dealer = new Dealer(scheduleOf(options.seed, options.faults, workloads), stage, onDealt);
    for (const { faults } of Object.values(stage.providers)) faults.pass = (point, to) => this.atProvider(point, to);
  }

  async run(): Promise<void> {
    const { workers, config } = this.stage;
    const { without } = this.options;
    workers.start(workerCount, [config, without ?? ''], this);
    await until(() => workers.awake.length === workerCount || this.failedStart, 'the workers');
    if (this.failedStart) throw new Error(`A worker did not start:\n${this.failedStart}`);

    this.dealer.begin();
    const playing = Promise.all(workloads.map((workload, index) => this.play(workload, index)));
    // One proof is enough, and a sabotaged run may never come to rest.
    while (!(await Promise.race([playing, sleep(200)]))) {
      if (without && this.verdict.count(harmWithout[without]) > 0) return;
      if (this.dealer.failure) throw this.dealer.failure;
      if (Date.now() - this.dealer.lastDealtAt > longestLullMs) return this.giveUp();
    }
    await this.dealer.calm();
    // A worker that has thawed since may have written to a round that was long over.
    for (const { round, operator, isOver } of this.rounds.values()) if (isOver) await this.judge(round, operator);
  }

  async onStop(worker: WorkerProcess, { point, round: name, recipient }: Stop): Promise<void> {
    const round = this.rounds.get(name)?.round;
    if (!round) return;
    if (recipient) this.callers.set(recipient, worker);
    if (point === 'committed') round.onCommit();
    if (round.lingerMs > 0 && ['intent', 'committed', 'taken'].includes(point)) await sleep(round.lingerMs / 2);
    await this.dealer.meet(worker, name, round.isAim ? round.workload : null, point);
  }

  onSabotage(): void {
    this.sabotageTookHold = true;
  }

  /** A worker may refuse to start while a server is down. Once it has started, it must outlast any outage. */
  onCrash({ state, log }: WorkerProcess): void {
    if (state === 'starting') this.failedStart = log || 'It said nothing.';
    else this.verdict.note({ harm: 'workers that crashed', subject: new Date().toISOString(), detail: log });
  }

  private async atProvider(point: 'before' | 'after', to: string): Promise<boolean> {
    if (point === 'before') return this.inHand.push(to) > 0;
    if (this.inHand.includes(to)) this.inHand.splice(this.inHand.indexOf(to), 1);
    const [caller, round = ''] = [this.callers.get(to), /@(\w+)/.exec(to)?.[1]];
    if (this.taken.has(to)) await this.rounds.get(round)?.round.judgeRepeats();
    this.taken.add(to);
    if (caller) await this.onStop(caller, { point: 'taken', round });
    return true;
  }

  private async play(workload: Workload, index: number): Promise<void> {
    const { client, shop } = this.stage;
    const random = new Random(this.options.seed * workloads.length + index);
    for (let number = 1; !this.dealer.isSpent; number++) {
      const round = new Round(workload.name, number, this.stage, this.verdict);
      const entry = { round, operator: new Operator(client, round, () => this.quiet(round)), isOver: false };
      const { operator } = entry;
      this.rounds.set(round.name, entry);
      try {
        await workload.play({ round, operator, shop, random });
        await this.judge(round, operator);
        entry.isOver = true;
      } catch (error) {
        round.note([{ harm: 'rounds that did not finish', subject: 'its run', detail: messageOf(error) }]);
        return;
      }
    }
  }

  private giveUp(): void {
    for (const { round, operator, isOver } of this.rounds.values()) {
      const detail = `it is stuck, and the last mishap was: ${operator.lastSeen}`;
      // Where the faults found no work, the workloads went on, and their latest rounds are merely young.
      const isOld = Date.now() - round.beganAt > longestLullMs / 2;
      if (!isOver && isOld) round.note([{ harm: 'rounds that did not finish', subject: 'its run', detail }]);
    }
  }

  private async judge(round: Round, operator: Operator): Promise<void> {
    await this.quiet(round);
    await round.judge(async (id) => (await operator.insist(() => operator.client.progress(id))).counts);
  }

  private async quiet({ name }: Round): Promise<void> {
    await this.stage.workers.quiet(name);
    await until(() => !this.inHand.some((to) => to.endsWith(`@${name}.test`)), 'the provider');
  }
}
