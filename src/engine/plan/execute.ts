import type { EngineContext } from '../../actions/attempt.js';
import { at, badInput, HoldpointError, messageOf } from '../../domain/errors.js';
import type { Json } from '../../domain/json.js';
import { limits } from '../../domain/limits.js';
import type { Entry } from '../../domain/plan/log.js';
import { nextRunId, type Plan, type Step, stepNamed, stepNumbered } from '../../domain/plan/plan.js';
import { situationOf } from '../../domain/plan/situation.js';
import { selectedStep } from '../../domain/plan/spec.js';
import type { Job } from '../../domain/run/job.js';
import { asDefined, newRun, reachOf } from '../../domain/run/run.js';
import { number, shorten } from '../../domain/words.js';
import type { PlanTransaction } from '../../ledger/plan-transaction.js';
import { define } from '../select/define.js';
import { select } from '../select/select.js';
import { appendAndCheck } from './checks.js';
import { fillIn, type Outputs } from './fill-in.js';
import { earlierSources, gatherOutputs } from './outputs.js';
import { jobFrom, jobInputOf } from './step-job.js';
import { askSchema, draftSchema, inputOf, type PlanResources, plannerOf, userToolNamed } from './tools.js';

export type PlanContext = PlanResources & EngineContext;

/** Does the current step if it only reads, asks its question, or makes the run that previews its effect. */
export async function executeStep(context: PlanContext, planId: string): Promise<void> {
  const { plan, children } = await context.ledger.plans.load(planId);
  const { work, step } = situationOf(plan, children);
  if (work !== 'execute' || !step) return;
  const execution = new Execution(context, plan, step);
  try {
    await execution.run();
  } catch (error) {
    // Temporal tries again what may pass. The rest may quote a row, so it goes to the ledger and not into history.
    if (!(error instanceof HoldpointError) || error.code === 'unreachable') throw error;
    await execution.conclude({ type: 'failed', step: step.number, problem: error.message });
  }
}

class Execution {
  /** Set once the step is recorded as started with it. */
  private input: string | null = null;

  constructor(
    private readonly context: PlanContext,
    private readonly plan: Plan,
    private readonly step: Step,
  ) {}

  async run(): Promise<void> {
    const { context, plan, step } = this;
    const { tool, input: written = {} } = step.spec;
    const { outputs, connections } = await gatherOutputs(context.ledger, plan, written);
    const jobInput = jobInputOf(step.spec);
    if (jobInput) {
      const params: Outputs =
        jobInput.params === undefined ? {} : { params: fillIn(jobInput.params, outputs, 'params') };
      const job = jobFrom({ ...jobInput, ...params }, tool === 'query', (id) => this.runOf(id));
      return this.startRun(job, outputs, { ...written, ...params });
    }
    const input = fillIn(written, outputs);
    if (tool === 'ask') {
      const { question } = inputOf(askSchema, input);
      return void (await this.begin((tx) => tx.append({ type: 'asked', step: step.number, question })));
    }
    if (tool === 'draft') {
      const planner = await plannerOf(context);
      return this.read(input, async () => ({
        text: await planner.draft(inputOf(draftSchema, input).prompt, connections),
      }));
    }
    const userTool = await userToolNamed(context, tool);
    if (userTool.reach !== step.reach)
      throw badInput(`The tool ${tool} has changed what it does since this step was approved. Edit the step.`);
    at('input', () => userTool.check(input));
    return userTool.reach === 'none'
      ? this.read(input, () => userTool.run(input))
      : this.startRun(userTool.jobFor(input), {}, input);
  }

  private runOf(id: string): string {
    const runId = stepNamed(this.plan, id)?.runId;
    if (!runId) throw badInput(`select.step: step ${id} has no items. Name a query, or a step that writes or sends.`);
    return runId;
  }

  private async startRun(job: Job, outputs: Outputs, input: Json): Promise<void> {
    const { context, plan, step } = this;
    const earlier = plan.runs
      .filter(({ reach }) => reach === 'irreversible')
      .map(({ runId, step: number }) => {
        const owner = stepNumbered(plan, number);
        return { runId, superseded: owner.struck !== null || owner.runId !== runId };
      });
    const [author = plan.actor] = step.authors;
    const source = selectedStep(step.spec).flatMap((id) => stepNamed(plan, id) ?? [])[0];
    const alsoFrom = source && (await earlierSources(context.ledger, plan, source));
    const link = { id: plan.id, outputs, earlier, alsoFrom };
    const { definition, revision } = await define(context, job, job.params ?? {}, author, link);
    const runId = nextRunId(plan, step);
    const run = {
      ...asDefined(newRun(runId, job.title ?? shorten(step.spec.why, 200), job), definition),
      plan: plan.id,
    };
    if (reachOf(run) !== step.reach) {
      throw badInput('What this step does has changed since it was approved. Edit the step.');
    }
    const began = await this.begin(async (tx) => {
      await tx.createRun(run, definition, revision);
      await tx.append({ type: 'started', step: step.number, runId, input });
    });
    // A query needs nobody, so it is not worth a workflow. If this fails, its workflow takes over and says why.
    if (began && run.isQuery) await select(context, runId).catch(() => {});
  }

  private async read(input: Json, work: () => Promise<Json>): Promise<void> {
    const { number: step, state } = this.step;
    const started: Entry[] = state === 'running' ? [] : [{ type: 'started', step, runId: null, input }];
    if (!(await this.begin((tx) => tx.append(...started)))) return;
    this.input = JSON.stringify(input);
    const output = await work().catch((error: unknown) =>
      Promise.reject(error instanceof HoldpointError ? error : badInput(messageOf(error))),
    );
    if (JSON.stringify(output).length > limits.itemBytes) {
      throw badInput(`Its output is over the limit of ${number(limits.itemBytes)} bytes for one step.`);
    }
    await this.conclude({ type: 'finished', step, output, doubt: null, revision: null });
  }

  /** The gate of a step: nothing has happened to the plan, or to a run of it, since this attempt looked. */
  private begin(work: (tx: PlanTransaction) => Promise<void>): Promise<boolean> {
    return this.context.ledger.plans.change(this.plan.id, async (tx) => {
      if (tx.plan.version !== this.plan.version || tx.situation.work !== 'execute') return false;
      await work(tx);
      return true;
    });
  }

  /** A step that has started gets its outcome although a message has come since, but not after an edit or a rewind. */
  async conclude(entry: Entry): Promise<void> {
    if (this.input === null) return void (await this.begin((tx) => tx.append(entry)));
    await this.context.ledger.plans.change(this.plan.id, async (tx) => {
      const { state, struck, input } = stepNumbered(tx.plan, this.step.number);
      if (state === 'running' && !struck && !tx.plan.end && JSON.stringify(input) === this.input)
        await appendAndCheck(tx, [entry]);
    });
  }
}
