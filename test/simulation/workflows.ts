import type { Resources } from '../../src/actions/attempt.js';
import { NoAnswer, Refused, unlessCutShort } from '../../src/actions/interruptions.js';
import { HoldpointError } from '../../src/domain/errors.js';
import { longestWaitInActivityMs } from '../../src/domain/run/pace.js';
import type { Next, Step } from '../../src/domain/run/step.js';
import { reviseItems } from '../../src/engine/correct/revise.js';
import { settleRun } from '../../src/engine/execute/settle.js';
import { blockRun, lookAtRun, openRun } from '../../src/engine/run-state.js';
import { select } from '../../src/engine/select/select.js';
import type { Activity, Stage } from './scenario.js';
import type { Task } from './scheduler.js';
import { Injected, type World } from './world.js';

const heartbeatTimeoutMs = 100;

/** Stands in for Temporal and `bulkRun`. As there, an attempt that times out or loses its workflow runs on. */
export class Workflows {
  private readonly world: World;
  private readonly resources: Resources;
  private readonly stage: Stage;
  private readonly executions = new Map<string, Task>();
  private readonly woken = new Set<string>();
  private serial = 0;

  constructor(world: World, resources: Resources, stage: Stage) {
    this.world = world;
    this.resources = resources;
    this.stage = stage;
  }

  isOpen(runId: string): boolean {
    return this.executions.get(runId)?.ended === false;
  }

  /** Signal-with-start. It returns once the run is opened. */
  async wake(runId: string): Promise<void> {
    const { scheduler } = this.world;
    if (!this.isOpen(runId)) {
      const name = `${runId} workflow ${++this.serial}`;
      this.executions.set(
        runId,
        scheduler.spawn('other', name, runId, () => this.drive(runId, name)),
      );
    }
    this.woken.add(runId);
    const execution = this.executions.get(runId);
    if (execution?.after === 'start') await scheduler.until(() => execution.ended || execution.after !== 'start');
  }

  terminate(runId: string): void {
    const execution = this.executions.get(runId);
    if (!execution || execution.ended) return;
    this.world.log(`${execution.name} is terminated`);
    execution.ended = true;
  }

  private async drive(runId: string, execution: string): Promise<void> {
    const { ledger } = this.resources;
    const woken = (): boolean => this.woken.has(runId);
    await openRun(ledger, runId, execution);
    let next: Next | null = null;
    for (;;) {
      if (this.woken.delete(runId) || !next) next = await lookAtRun(ledger, runId);
      else if (next.step.kind === 'end') return;
      else if (next.step.kind === 'wait') await this.world.scheduler.until(woken);
      else if ('delayMs' in next.step && next.step.delayMs > longestWaitInActivityMs) {
        this.world.count('wait in a timer');
        await this.world.scheduler.sleep(next.step.delayMs - longestWaitInActivityMs / 2, woken);
        next = null;
      } else next = await this.takeStep(runId, next);
    }
  }

  private async takeStep(runId: string, { step, status }: Next): Promise<Next | null> {
    const activity = this.activityFor(runId, step);
    for (let attempt = 1; ; attempt++) {
      const outcome = await this.attempt(runId, activity);
      if (outcome && !(outcome instanceof Error)) return outcome;
      if (attempt < activity.attempts && !(outcome instanceof Refused && !outcome.temporary)) continue;
      if (outcome && !(outcome instanceof NoAnswer))
        await blockRun(this.resources.ledger, runId, status.state, outcome.message);
      return null;
    }
  }

  private activityFor(runId: string, step: Step): Activity {
    const shared: Partial<Record<Step['kind'], typeof select>> = { select, revise: reviseItems, settle: settleRun };
    const work = shared[step.kind];
    if (!work) return this.stage.activityFor(runId, step);
    return { name: step.kind, attempts: 3, run: (context) => work(context, runId) };
  }

  /** Null is a time-out. */
  private async attempt(runId: string, activity: Activity): Promise<Next | Error | null> {
    const { world, resources } = this;
    const { scheduler } = world;
    const heartbeat = async (ms = 0): Promise<void> => (ms > 0 ? scheduler.sleep(ms) : undefined);
    let outcome: Next | Error | null = null;
    const worker = scheduler.spawn('worker', `${runId} ${activity.name} #${++this.serial}`, runId, async () => {
      try {
        const work = activity.run({ ...resources, heartbeat }, (id) => this.wake(id));
        await unlessCutShort(resources.ledger, runId, work);
        outcome = await lookAtRun(resources.ledger, runId);
      } catch (error) {
        if (!isExpected(error)) throw error;
        world.log(`${worker.name} fails: ${error.message}`);
        outcome = error;
      }
    });
    await scheduler.until(() => worker.ended || worker.frozenUntil > scheduler.now + heartbeatTimeoutMs);
    return outcome;
  }
}

function isExpected(error: unknown): error is Error {
  if (error instanceof HoldpointError) return error.code === 'unreachable' || error.message.includes('has no column');
  return error instanceof Refused || error instanceof NoAnswer || error instanceof Injected;
}
