import { z } from 'zod';
import type { Client, RunView } from '../../../client.js';
import { badInput } from '../../../domain/errors.js';
import { whySchema } from '../../../domain/run/run.js';
import { readyCommandSchema, runViewSchema } from '../../schemas/runs.js';
import { repeatHeaders, repeatIdOf } from '../repeats.js';
import type { Router } from '../router.js';

const digest = z.string().meta({ description: 'The `awaiting.digest` of the report that this answers.' });
const flag = z.boolean().optional();
const keys = z.array(z.string());
const decision = z.strictObject({ why: whySchema.optional() });

export function addDecisionRoutes(router: Router): void {
  const add = <Body>(
    name: string,
    summary: string,
    body: z.ZodType<Body>,
    send: (client: Client, runId: string, body: Body, options: { commandId?: string }) => Promise<RunView>,
  ): void =>
    router.add(
      {
        name,
        method: 'post',
        path: `/runs/{id}/${name}`,
        summary,
        role: 'approve',
        headers: repeatHeaders,
        body,
        answer: runViewSchema,
      },
      async (call) => send(call.client, call.param('id'), call.body, { commandId: await repeatIdOf(call) }),
    );

  add(
    'approve',
    'Approve exactly what was previewed',
    decision.extend({ digest, again: z.union([z.boolean(), keys]).optional() }),
    (client, id, body, options) => client.approve(id, { ...body, ...options }),
  );
  add(
    'resume',
    'Go on with a paused or blocked run',
    decision.extend({ digest: digest.optional(), accept: flag, keepDone: flag, unchanged: flag }),
    (client, id, body, options) => client.resume(id, { ...body, ...options }),
  );
  add(
    'abort',
    'End the run and keep what is done',
    decision.extend({ digest: digest.optional() }),
    (client, id, body, options) => client.abort(id, { ...body, ...options }),
  );
  add(
    'retry',
    'Try the failed items again, and finish an aborted undo or correction',
    decision.extend({ digest: digest.optional() }),
    (client, id, body, options) => client.retry(id, { ...body, ...options }),
  );
  add(
    'resolve',
    'Decide items that may or may not have happened',
    decision.extend({
      digest,
      keys: z.union([z.literal('all'), keys]),
      outcome: z.enum(['happened', 'repeat', 'skip']),
      receipt: z.string().optional(),
    }),
    (client, id, body, options) => client.resolve(id, { ...body, ...options }),
  );
  add(
    'decide',
    "Send the `command` of one of the report's choices",
    readyCommandSchema,
    (client, id, body, options) => {
      if (body.runId !== id) throw badInput('The command names another run. Nothing was changed.');
      return client.decide(body, options);
    },
  );
}
