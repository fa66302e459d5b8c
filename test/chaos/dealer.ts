import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault, Point } from './schedule.js';
import type { Stage } from './stage.js';
import type { WorkerProcess } from './workers.js';

/** The next so many faults of the schedule lie in wait at once, so that a stalled workload holds up no other's. */
const inWait = 20;
/** Between two faults so much time passes and so many rounds get on, so that a slow machine still gets work done. */
const gap = { ms: 600, rounds: 4 };
/** After so long a lull, a fault takes whichever workload comes to its point. */
const patienceMs = 1500;
const takeOverWithinMs = 20_000;

export interface Dealt extends Fault {
  round: string;
  /** For a freeze: whether another worker took up the round before the thaw. */
  takenOver?: boolean;
}

/** Deals the faults of a schedule, each while a worker stands at its point. */
export class Dealer {
  readonly dealt: Dealt[] = [];
  lastDealtAt = Date.now();
  /** Why a server did not come back. */
  failure: unknown;
  private readonly left: Fault[];
  private readonly stage: Stage;
  private readonly onDealt: (fault: Dealt) => void;
  private readonly lasting = new Set<Promise<void>>();
  private readonly atWork = new EventEmitter();
  private readonly gotOn = new Set<string>();
  private notBefore = Number.POSITIVE_INFINITY;

  constructor(schedule: Fault[], stage: Stage, onDealt: (fault: Dealt) => void) {
    this.left = schedule.map((fault) => ({ ...fault }));
    this.stage = stage;
    this.onDealt = onDealt;
  }

  get isSpent(): boolean {
    return this.left.length === 0;
  }

  /** Resolves when the worker may go on, if it still can. `workload` is null while the round is not to be aimed at. */
  async meet(worker: WorkerProcess, round: string, workload: string | null, point: Point): Promise<void> {
    if (worker.state !== 'awake') return;
    if (point !== 'recording') {
      this.atWork.emit(round);
      this.gotOn.add(round);
    }
    if (workload === null || Date.now() < this.notBefore || this.gotOn.size < gap.rounds) return;
    const hasSuccessor = this.stage.workers.awake.length > 1;
    const first = this.left.filter((one) => one.insists);
    const fitting = (first.length > 0 ? first : this.left.slice(0, inWait)).filter(
      (one) => one.point === point && (hasSuccessor || !one.kind.startsWith('worker')),
    );
    const isOverdue = Date.now() > this.notBefore + patienceMs;
    const fault = fitting.find((one) => one.workload === workload) ?? fitting.find((one) => isOverdue && !one.insists);
    if (!fault || fault.skip-- > 0) return;
    this.left.splice(this.left.indexOf(fault), 1);
    const dealt = { ...fault, workload, round };
    this.dealt.push(dealt);
    this.lastDealtAt = Date.now();
    this.gotOn.clear();
    this.onDealt(dealt);
    await new Promise<void>((struck) => {
      const lasting = this.deal(dealt, worker, struck).catch((error) => {
        this.failure = error;
      });
      this.lasting.add(lasting);
    });
  }

  begin(): void {
    this.lastDealtAt = Date.now();
    this.notBefore = Date.now();
  }

  /** Waits until every server is back and every worker has thawed. */
  async calm(): Promise<void> {
    await Promise.all(this.lasting);
  }

  private async deal(fault: Dealt, worker: WorkerProcess, struck: () => void): Promise<void> {
    const { kind, lastsMs } = fault;
    if (kind.startsWith('worker')) {
      this.notBefore = Date.now() + gap.ms;
      const over = kind === 'worker killed' ? worker.kill() : this.freeze(fault, worker);
      // The provider's answer must not get out before the signal has taken effect.
      await sleep(20);
      struck();
      return over;
    }
    this.notBefore = Number.POSITIVE_INFINITY;
    const meanwhile = () => {
      struck();
      return sleep(lastsMs);
    };
    const { temporal, ledger, target } = this.stage;
    if (kind === 'Temporal killed') await temporal.restart(meanwhile);
    else
      await (kind.startsWith('ledger') ? ledger : target).restart(
        kind.endsWith('fast') ? 'fast' : 'immediate',
        meanwhile,
      );
    this.notBefore = Date.now() + gap.ms;
  }

  private async freeze(fault: Dealt, worker: WorkerProcess): Promise<void> {
    worker.freeze();
    fault.takenOver = await once(this.atWork, fault.round, { signal: AbortSignal.timeout(takeOverWithinMs) }).then(
      () => true,
      () => false,
    );
    await sleep(fault.lastsMs);
    worker.thaw();
  }
}
