import { isBadInput } from '../../domain/errors.js';
import { disagreementAmong } from '../../domain/plan/check.js';
import type { Entry } from '../../domain/plan/log.js';
import { stepNamed } from '../../domain/plan/plan.js';
import { type Check, stepsNamedIn } from '../../domain/plan/spec.js';
import type { PlanTransaction } from '../../ledger/plan-transaction.js';
import { fillIn } from './fill-in.js';
import { gatherOutputs } from './outputs.js';

/** Appends entries and, in the same commit, the conflict of each declared check that their results break. */
export async function appendAndCheck(tx: PlanTransaction, entries: readonly Entry[]): Promise<void> {
  await tx.append(...entries);
  const finished = entries.flatMap((entry) => (entry.type === 'finished' ? entry.step : []));
  const declared = entries.flatMap((entry) => (entry.type === 'revised' && entry.checks) || []).map(({ name }) => name);
  for (const check of tx.plan.checks) {
    const steps = stepsNamedIn(check.equal).map((id) => stepNamed(tx.plan, id));
    const numbers = steps.flatMap((step) => (step?.state === 'done' ? step.number : []));
    const isDue = declared.includes(check.name) || numbers.some((number) => finished.includes(number));
    if (!isDue || numbers.length < steps.length) continue;
    const fault = await faultOf(tx, check);
    if (fault) await tx.append({ type: 'conflict', steps: numbers, text: `${check.name}: ${fault}` });
  }
}

async function faultOf(tx: PlanTransaction, { equal }: Check): Promise<string | null> {
  try {
    const { outputs } = await gatherOutputs(tx, tx.plan, equal);
    return disagreementAmong(equal.map((template) => ({ template, value: fillIn(template, outputs, 'equal') })));
  } catch (error) {
    if (isBadInput(error)) return `it cannot be worked out: ${error.message}`;
    throw error;
  }
}
