import { z } from 'zod';
import type { Role } from '../../../domain/access.js';
import { badInput } from '../../../domain/errors.js';
import { type PlanCommand, planCommandSchema, type ReadyPlanCommand } from '../../../domain/plan/command.js';
import { authorSchema } from '../../../domain/plan/spec.js';
import { whySchema } from '../../../domain/run/run.js';
import { planViewSchema, readyPlanCommandSchema } from '../../schemas/plans.js';
import { repeatHeaders, requestIdOf } from '../conventions.js';
import type { Router } from '../router.js';

/** A change of steps is a proposal: what it adds runs only after an approval. */
const commands: Record<PlanCommand['type'], { role: Role; summary: string }> = {
  approve: { role: 'approve', summary: "Approve what it awaits: the plan, a step's preview, or a correction" },
  resume: { role: 'approve', summary: 'Go on with a paused or blocked plan, or run a failed step again' },
  answer: { role: 'approve', summary: "Answer a step's question" },
  settle: { role: 'approve', summary: 'Settle a conflict between results' },
  rewind: { role: 'approve', summary: 'Go back to just after the step `to`, or with null to the start' },
  stop: { role: 'approve', summary: 'End the plan, and keep or undo its writes' },
  accept: { role: 'approve', summary: 'Accept the result' },
  move: { role: 'propose', summary: 'Put a step before another, or with null for `before` last' },
  drop: { role: 'propose', summary: 'Strike a step' },
  gate: { role: 'propose', summary: 'Make a step wait for an approval of its own' },
  edit: { role: 'propose', summary: "Replace a step's input, which invalidates what depends on it" },
  revise: { role: 'propose', summary: 'Strike, replace and add steps in one change' },
};

const digest = z.string().meta({ description: 'The `awaiting.digest` of the plan as you saw it.' });
const steering = { headers: repeatHeaders, answer: planViewSchema };

/** A command's own fields, with `digest` for `seen`. */
function bodyOf(option: z.ZodObject, type: PlanCommand['type']): z.ZodType<Record<string, unknown>> {
  return option.omit({ id: true, planId: true, actor: true, type: true, seen: true }).extend({
    digest: type === 'approve' || type === 'accept' ? digest : digest.optional(),
    ...(type === 'revise' && { role: authorSchema.shape.role.default('user') }),
  });
}

export function addPlanSteeringRoutes({ post }: Router): void {
  post(
    'sayToPlan',
    '/plans/{id}/messages',
    'Pause the plan and its running step. An irreversible step finishes first',
    {
      ...steering,
      role: 'propose',
      body: z.strictObject({
        text: z.string(),
        step: z.string().optional(),
        digest: z.string().optional(),
        why: whySchema.optional(),
      }),
    },
  ).handle((call) => {
    const { text, ...options } = call.body;
    return call.client.plan.say(call.id, text, { ...options, messageId: requestIdOf(call) });
  });

  for (const option of planCommandSchema.options) {
    const type = option.shape.type.value;
    const { role, summary } = commands[type];
    const details = { ...steering, role, body: bodyOf(option, type) };
    post(`${type}Plan`, `/plans/{id}/${type}`, summary, details).handle((call) => {
      const commandId = requestIdOf(call);
      if (type === 'resume') return call.client.plan.resume(call.id, { ...call.body, commandId });
      const { digest: seen, ...fields } = call.body;
      return call.client.plan.decide({ ...fields, type, planId: call.id, seen } as ReadyPlanCommand, { commandId });
    });
  }

  const summary = "Send the `command` of one of the report's choices. One with a `runId` goes to that run instead";
  post('decidePlan', '/plans/{id}/decide', summary, { ...steering, body: readyPlanCommandSchema }).handle((call) => {
    if (call.body.planId !== call.id) throw badInput('The command names another plan. Nothing was changed.');
    return call.client.plan.decide(call.body, { commandId: requestIdOf(call) });
  });
}
