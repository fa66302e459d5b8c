import { clipTo } from '../../domain/clip.js';
import type { Json } from '../../domain/json.js';
import type { Consultation } from '../../domain/plan/planner.js';
import type { StepView } from '../../domain/plan/step-view.js';
import type { Model } from './model.js';
import { originsOf, originsOfProblem } from './origins.js';

/** The first rows of a query's run. */
export type Sampler = (runId: string) => Promise<Json[]>;

type RunOutput = { run: string; count: number; result: Json };

export const rowsRefused = 'The prompt holds data that the model may not see';

const withheld = '(withheld: it may hold row data, which you may not see)';
const largestData = 6000;
/** Only the latest, so that the prompt of a long plan stays small. */
const mostSamples = 5;
const missedExpectation = /^expect\.(?:min|max) is [\d,]+, but the selection has (?:over )?[\d,]+ items?\./;

/**
 * The plan as its model may see it. Each field is picked by name: what people and the model wrote, and counts, always;
 * whatever a step read, only if the config allows every connection that it can have come from. The consultation's
 * `detail` is left out, as the steps and conflicts say the same, each with its origin.
 */
export async function planFacts(model: Model, consultation: Consultation, sample: Sampler): Promise<object> {
  const { plan, steps, messages, trigger } = consultation;
  const maySee = (...ids: string[]): boolean => model.maySee(originsOf(steps, ids));
  const sampled = steps
    .filter(({ id, tool, state, struck }) => tool === 'query' && state === 'done' && !struck && maySee(id))
    .slice(-mostSamples);
  const shown: object[] = [];
  for (const step of steps) {
    const rows = sampled.includes(step) ? await sample((step.output as RunOutput).run) : undefined;
    shown.push({
      ...asWritten(step),
      ...progressOf(step),
      output: outputOf(step, () => maySee(step.id)),
      firstRows: clipTo(rows, largestData),
      problem: step.problem === null ? undefined : problemOf(step, model.maySee(originsOfProblem(steps, step))),
    });
  }
  const conflicts = plan.conflicts.map(({ steps: numbers, text, foundBy, settled }) => {
    const ids = steps.filter(({ number }) => numbers.includes(number)).map(({ id }) => id);
    const check = plan.checks.find(({ name }) => text.startsWith(`${name}: `));
    const isShown = foundBy?.name === 'planner' || maySee(...ids);
    return { steps: ids, text: isShown ? text : `${check?.name ?? 'A finding'}: ${withheld}`, settled: settled?.text };
  });
  const { goal, restatement, checks } = plan;
  return { occasion: trigger, goal, userMessages: messages, restatement, steps: shown, checks, conflicts };
}

function asWritten({ id, tool, why, input, needs, assumes, by, change }: StepView): object {
  return {
    id,
    tool,
    why,
    input,
    needs,
    assumes,
    addedBy: by.role,
    struck: change ? { reason: change.reason, by: change.by.role } : undefined,
  };
}

/** An effect in doubt keeps its step interrupted, also once a person has chosen to go on without it. */
function progressOf({ state, traces, doubt, run }: StepView): object {
  const sum = (count: 'done' | 'unknown'): number => traces.reduce((total, trace) => total + trace[count], 0);
  return {
    state: sum('unknown') > 0 && state !== 'running' ? 'interrupted' : state,
    uncertain: doubt === null ? undefined : true,
    items: run
      ? { total: run.total, ...Object.fromEntries(Object.entries(run.counts).filter(([, count]) => count > 0)) }
      : undefined,
    effects: traces.length > 0 ? { happened: sum('done'), mayHaveHappened: sum('unknown') } : undefined,
  };
}

function outputOf({ output, tool, reach }: StepView, maySee: () => boolean): unknown {
  if (output === null) return undefined;
  const guarded = (data: Json): unknown =>
    tool === 'ask' || tool === 'draft' || maySee() ? clipTo(data, largestData) : withheld;
  if (tool !== 'query' && reach === 'none') return guarded(output);
  const { count, result } = output as RunOutput;
  return { count, result: result === null ? undefined : guarded(result) };
}

function problemOf({ problem, tool }: StepView, maySee: boolean): unknown {
  if (maySee) return clipTo(problem, largestData);
  if (tool === 'draft' && problem?.startsWith(rowsRefused)) return `${rowsRefused}.`;
  return missedExpectation.exec(problem ?? '')?.[0] ?? withheld;
}
