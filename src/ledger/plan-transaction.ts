import { digestOf } from '../domain/digest.js';
import { HoldpointError } from '../domain/errors.js';
import { fold } from '../domain/plan/fold.js';
import type { Entry } from '../domain/plan/log.js';
import { addresseeOf, stillWriting } from '../domain/plan/message.js';
import type { Plan } from '../domain/plan/plan.js';
import { type Situation, situationOf } from '../domain/plan/situation.js';
import { type PlanStatus, planStatusOf } from '../domain/plan/status.js';
import { type Reply, replySchema } from '../domain/run/command.js';
import type { Definition } from '../domain/run/definition.js';
import { answeredBy, type Message, refuseIfStale } from '../domain/run/message.js';
import type { Revision } from '../domain/run/revision.js';
import { isUninterruptible, type Run } from '../domain/run/run.js';
import type { Destination, Subscription } from '../domain/subscription.js';
import { parsed } from './rows.js';
import { changeRun, createRun } from './run-changes.js';
import { RunReader } from './run-reader.js';
import { Subscriptions } from './subscriptions.js';
import type { Db } from './tables.js';
import type { RunTransaction } from './transaction.js';

/** A plan and those of its runs that bear on it, as of one moment. */
export interface PlanSnapshot {
  plan: Plan;
  children: Map<string, Run>;
  /** How many entries its log has. */
  length: number;
}

export async function replyIn(db: Db, planId: string, commandId: string): Promise<Reply | null> {
  const query = db.selectFrom('plan_decisions').select('reply').where('plan_id', '=', planId);
  const row = await query.where('id', '=', commandId).executeTakeFirst();
  return row ? parsed(replySchema, row.reply) : null;
}

/** Holds the lock on one plan. It may go on to lock the plan's runs; nothing may lock a run first and then its plan. */
export class PlanTransaction {
  plan: Plan;
  readonly children: Map<string, Run>;
  private length: number;

  constructor(
    private readonly db: Db,
    private readonly now: number,
    snapshot: PlanSnapshot,
    private saved: PlanStatus | null,
    /** The number of the latest event, once saved. */
    public events: number,
  ) {
    this.plan = snapshot.plan;
    this.children = snapshot.children;
    this.length = snapshot.length;
  }

  get situation(): Situation {
    return situationOf(this.plan, this.children);
  }

  private get at(): string {
    return new Date(this.now).toISOString();
  }

  async append(...entries: Entry[]): Promise<void> {
    for (const entry of entries) {
      const stored = { ...entry, content: digestOf(this.plan.content ?? this.plan, entry) };
      const row = { plan_id: this.plan.id, number: ++this.length, facts: JSON.stringify(stored), at: this.at };
      await this.db.insertInto('plan_log').values(row).execute();
      this.plan = fold(this.plan, [stored]);
    }
  }

  read(runId: string): RunReader {
    return new RunReader(this.db, runId);
  }

  async createRun(run: Run, definition: Definition, revision: Revision): Promise<void> {
    if (!(await createRun(this.db, this.now, run, definition, revision))) {
      throw new HoldpointError('bad_input', `There is a run ${run.id} already, which is not this step's.`);
    }
    this.children.set(run.id, await this.read(run.id).load());
  }

  async changeRun<T>(runId: string, work: (tx: RunTransaction) => Promise<T> | T): Promise<T> {
    const result = await changeRun(this.db, this.now, runId, work);
    this.children.set(runId, await this.read(runId).load());
    return result;
  }

  /** Pauses the plan and closes the gate of its running step, in one commit. The same message again changes nothing. */
  async receive(message: Message, step?: string): Promise<void> {
    const { plan, children } = this;
    const { id, actor, text } = message;
    if (plan.messages.some((known) => known.id === id)) return;
    if (plan.end) {
      const advice = plan.prunedAt
        ? 'It was pruned, so what its steps wrote can no longer be corrected or undone.'
        : "What a step has written can still be corrected or undone through that step's run.";
      throw new HoldpointError('refused', `Plan ${plan.id} is ${plan.end.kind}. ${advice}`);
    }
    const { awaiting, run: shown } = this.situation;
    refuseIfStale(`Plan ${plan.id}`, message, awaiting?.digest ?? null);
    // A picked suggestion goes to the run that made it.
    const asking = shown && answeredBy(shown, text) ? shown : null;
    const addressee = step === undefined ? (asking ?? addresseeOf(plan, children)) : this.runOfStep(step);
    const run = addressee && (await this.changeRun(addressee.id, (tx) => tx.receive({ ...message, seen: undefined })));
    await this.pauseRuns(id, actor);
    // A run that cannot be stopped answers at once, and that must not lift the plan's pause.
    const sentTo = run && !isUninterruptible(run) ? { runId: run.id, number: run.messages } : null;
    await this.append({ type: 'said', message: { id, actor, text, sentTo } });
  }

  /** A new chain of executions means that the last was terminated, which counts as a message. */
  async open(execution: string): Promise<void> {
    const known = this.plan.execution;
    if (known === execution || this.plan.end) return;
    await this.append({ type: 'opened', execution });
    if (known !== null) await this.pauseRuns(execution, 'Temporal');
  }

  private async pauseRuns(messageId: string, actor: string): Promise<void> {
    for (const run of stillWriting(this.children)) {
      await this.changeRun(run.id, (tx) => tx.receive({ id: messageId, actor, text: 'pause' }));
    }
  }

  private runOfStep(id: string): Run {
    const step = this.plan.steps.find(({ spec, struck, reach }) => !struck && spec.id === id && reach !== 'none');
    const run = step?.runId ? this.children.get(step.runId) : undefined;
    if (run) return run;
    throw new HoldpointError(
      'refused',
      `Plan ${this.plan.id} has no step ${id} with a run to correct. Nothing was changed.`,
    );
  }

  /** A new subscription begins with the latest event. */
  subscribe(destination: Destination): Promise<Subscription> {
    const subject = { kind: 'plan', id: this.plan.id } as const;
    return new Subscriptions(this.db).add(subject, destination, Math.max(0, this.events - 1));
  }

  async isFollowed(): Promise<boolean> {
    return (await new Subscriptions(this.db).list({ subject: { kind: 'plan', id: this.plan.id } })).length > 0;
  }

  replyTo(commandId: string): Promise<Reply | null> {
    return replyIn(this.db, this.plan.id, commandId);
  }

  async addDecision(id: string, reply: Reply): Promise<void> {
    const row = { plan_id: this.plan.id, id, reply: JSON.stringify(reply), at: this.at };
    await this.db.insertInto('plan_decisions').values(row).execute();
  }

  /** Stores the status, with an event if it has changed. */
  async save(): Promise<PlanStatus> {
    const status = planStatusOf(this.plan, this.children, this.situation);
    const facts = JSON.stringify(status);
    if (facts === JSON.stringify(this.saved)) return status;
    this.saved = status;
    const { id } = this.plan;
    await this.db
      .insertInto('plan_events')
      .values({ plan_id: id, number: ++this.events, facts, at: this.at })
      .execute();
    await this.db
      .updateTable('plans')
      .set({ state: status.state, facts, events: this.events, updated_at: this.at })
      .where('id', '=', id)
      .execute();
    return status;
  }
}
