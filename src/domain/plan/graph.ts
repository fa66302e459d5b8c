import { limits } from '../limits.js';
import { number } from '../words.js';
import { activeSteps, type Plan, type Step } from './plan.js';
import { stepsNamedIn } from './spec.js';

/** Struck steps stay in the log, so a plan that is revised without end must stop somewhere. */
const mostVersions = limits.stepsPerPlan * 5;

/** The first dependency that the plan's order breaks, or another reason why it cannot run; null if there is none. */
export function flawOf(plan: Plan): string | null {
  const steps = activeSteps(plan);
  if (steps.length > limits.stepsPerPlan) return `a plan may have ${number(limits.stepsPerPlan)} steps at most`;
  if (plan.steps.length > mostVersions)
    return `a plan may have ${number(mostVersions)} steps at most, the struck ones included`;
  const earlier = new Map<string, Step>();
  for (const step of steps) {
    const { id } = step.spec;
    if (earlier.has(id)) return `two steps have the id ${id}`;
    for (const need of step.needs) {
      if (earlier.get(need)?.state === 'empty') return `step ${id} needs the output of ${need}, which no tool can do`;
      if (earlier.has(need)) continue;
      const where = steps.some(({ spec }) => spec.id === need)
        ? 'would not come before it'
        : 'would not be in the plan';
      return `step ${id} needs the output of ${need}, which ${where}`;
    }
    earlier.set(id, step);
  }
  return null;
}

/** A check may outlive a step that is dropped, but it cannot be written for one that is not there. */
export function flawOfChecks(plan: Plan, checks: Plan['checks']): string | null {
  const ids = new Set(activeSteps(plan).map(({ spec }) => spec.id));
  for (const { name, equal } of checks) {
    const named = stepsNamedIn(equal);
    const missing = named.find((id) => !ids.has(id));
    if (named.length === 0) return `the check "${name}" names no step's output`;
    if (missing !== undefined) return `the check "${name}" names ${missing}, which is not in the plan`;
  }
  return null;
}

/** The numbers of the steps that need any of these ids, directly or through others. */
export function dependentsOf(plan: Plan, ids: readonly string[]): number[] {
  const tainted = new Set(ids);
  const dependents: number[] = [];
  for (const step of activeSteps(plan)) {
    if (!step.needs.some((need) => tainted.has(need))) continue;
    tainted.add(step.spec.id);
    dependents.push(step.number);
  }
  return dependents;
}
