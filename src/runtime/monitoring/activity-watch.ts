import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { isRecord } from '../../domain/json.js';
import type { PlanNext } from '../../domain/plan/status.js';
import type { Next } from '../../domain/run/step.js';
import type { Log } from './log.js';

const mostRemembered = 5000;

/** Sees each activity of a worker from outside: times it, counts it, and logs the changes of state that it reports. */
export class ActivityWatch {
  inHand = 0;
  private readonly durations: Histogram<'activity'>;
  private readonly failures: Counter<'activity'>;
  private readonly lastStates = new Map<string, string>();

  constructor(
    private readonly log: Log,
    registry: Registry,
  ) {
    const shared = { labelNames: ['activity'] as const, registers: [registry] };
    this.durations = new Histogram({
      ...shared,
      name: 'holdpoint_activity_duration_seconds',
      help: 'How long attempts at activities took on this worker.',
      buckets: [0.005, 0.025, 0.1, 0.5, 1.5, 5, 30, 300],
    });
    this.failures = new Counter({
      ...shared,
      name: 'holdpoint_activity_failures_total',
      help: 'Attempts at activities that failed on this worker.',
    });
    const inHand: Gauge = new Gauge({
      name: 'holdpoint_activities_in_hand',
      help: 'Activities that this worker is running.',
      registers: [registry],
      collect: () => inHand.set(this.inHand),
    });
  }

  readonly interceptor: ActivityInterceptorsFactory = ({ info }) => ({
    inbound: { execute: (input, next) => this.watch(info.activityType, () => next(input)) },
  });

  private async watch(activity: string, work: () => Promise<unknown>): Promise<unknown> {
    const end = this.durations.startTimer({ activity });
    // A rate needs the zero before the first failure.
    this.failures.inc({ activity }, 0);
    this.inHand++;
    try {
      const result = await work();
      if (isNext(result)) this.noteState(result);
      return result;
    } catch (error) {
      this.failures.inc({ activity });
      throw error;
    } finally {
      this.inHand--;
      end();
    }
  }

  /** A run's cause may quote a row, so it stays in the ledger. */
  private noteState({ status }: Next | PlanNext): void {
    const { id, state, total } = status;
    const last = this.lastStates.get(id);
    this.lastStates.delete(id);
    this.lastStates.set(id, state);
    const [oldest = id] = this.lastStates.keys();
    if (this.lastStates.size > mostRemembered) this.lastStates.delete(oldest);
    if (state === last) return;
    const level = state === 'blocked' || state === 'failed' || state === 'needs_decision' ? 'warn' : 'info';
    if ('counts' in status) {
      const counts = Object.fromEntries(Object.entries(status.counts).filter(([, count]) => count > 0));
      this.log[level]({ event: 'run_state', runId: id, state, total, counts }, 'Run changed state');
    } else this.log[level]({ event: 'plan_state', planId: id, state, total, done: status.done }, 'Plan changed state');
  }
}

function isNext(result: unknown): result is Next | PlanNext {
  return isRecord(result) && 'status' in result && 'step' in result;
}
