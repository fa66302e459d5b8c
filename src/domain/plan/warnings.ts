import { counted, shorten } from '../words.js';
import { activeSteps, earlierRunsOf, openConflicts, type Plan, type Step, stepNamed } from './plan.js';
import { type Children, childOf } from './situation.js';
import { selectedStep } from './spec.js';
import { tracesOf } from './step-view.js';

/** What a step's preview cannot show, because it lies in the rest of the plan. */
export function warningsFor(plan: Plan, children: Children, step: Step): string[] {
  return [
    ...openConflicts(plan).map(({ text }) => `Results disagree. ${text}`),
    ...(step.reach === 'none'
      ? []
      : [...bypassedCorrections(plan, children, step), ...earlierRuns(plan, children, step)]),
  ];
}

/** The steps that a step's items come from, nearest first. */
function sourcesOf(plan: Plan, step: Step | undefined): string[] {
  return (step ? selectedStep(step.spec) : []).flatMap((id) => [id, ...sourcesOf(plan, stepNamed(plan, id))]);
}

function bypassedCorrections(plan: Plan, children: Children, step: Step): string[] {
  if (step.spec.input?.select === undefined) return [];
  const sources = sourcesOf(plan, step);
  return activeSteps(plan).flatMap((other) => {
    const { id } = other.spec;
    const counts = other.state === 'done' && !sources.includes(id) ? childOf(other, children)?.counts : undefined;
    const leftOut = counts ? counts.excluded + counts.undone : 0;
    if (leftOut === 0) return [];
    return `A correction left ${counted(leftOut, 'item')} out of step ${id}. This step does not select from ${id}, so it may still include them.`;
  });
}

function earlierRuns(plan: Plan, children: Children, step: Step): string[] {
  const own = earlierRunsOf(plan, step).map(({ runId }) => runId);
  const traces = tracesOf(plan, children).flatMap(({ runId, reach, done }) => {
    if (done === 0 || reach !== step.reach) return [];
    if (reach === 'irreversible') return `This plan has already sent ${counted(done, 'item')}, in run ${runId}.`;
    if (!own.includes(runId)) return [];
    return `${counted(done, 'write')} of this step's earlier run ${runId} ${done === 1 ? 'is' : 'are'} still live, and this run builds on that. A rewind with undo takes it back.`;
  });
  const corrections = plan.messages.flatMap(({ sentTo, text }) =>
    sentTo && own.includes(sentTo.runId)
      ? `An earlier run of this step was told "${shorten(text, 200)}". This one follows only the step's input.`
      : [],
  );
  // A correction by pointing or `amend` goes straight to the run, so the plan has no message for it.
  const exclusions = own.flatMap((runId) => {
    const run = children.get(runId);
    // With no write live, the undone ones are a rewind's.
    const leftOut = run ? run.counts.excluded + (run.live > 0 ? run.counts.undone : 0) : 0;
    if (leftOut === 0) return [];
    return `This step's earlier run ${runId} left ${counted(leftOut, 'item')} out. This run does not know of that, and may include them again.`;
  });
  return [traces, corrections, exclusions].flatMap((warnings) => warnings.slice(-5));
}
