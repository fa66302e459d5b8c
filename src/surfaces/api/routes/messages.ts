import { z } from 'zod';
import { correctionSchema } from '../../../domain/run/correction.js';
import { whySchema } from '../../../domain/run/run.js';
import { runViewSchema } from '../../schemas/runs.js';
import { demandRole } from '../access.js';
import { repeatHeaders, repeatIdOf } from '../repeats.js';
import type { Router } from '../router.js';
import { stillAtWork, waitQuery, withinTimeout } from '../waiting.js';

const why = whySchema.optional();
const message = { method: 'post', role: 'propose', headers: repeatHeaders, answer: runViewSchema } as const;
const correction = { ...message, query: waitQuery, statuses: { 200: 'The run is at rest.', ...stillAtWork } };

export function addMessageRoutes(router: Router): void {
  router.add(
    {
      ...message,
      name: 'say',
      path: '/runs/{id}/messages',
      summary: 'Interrupt. Once this has answered, at most one more record is written',
      body: z.strictObject({ text: z.string(), why }),
    },
    async (call) => {
      const { text, why } = call.body;
      return call.client.say(call.param('id'), text, { why, messageId: await repeatIdOf(call) });
    },
  );
  router.add(
    {
      ...correction,
      name: 'amend',
      path: '/runs/{id}/amend',
      summary: 'Interrupt with an exact correction, and wait for its proposal',
      body: correctionSchema.pick({ where: true, include: true, exclude: true, set: true }).extend({ why }),
    },
    async (call) => {
      const { why, ...amendment } = call.body;
      const options = { why, messageId: await repeatIdOf(call) };
      return withinTimeout(call, (waiting) =>
        call.client.amend(call.param('id'), amendment, { ...options, ...waiting }),
      );
    },
  );
  router.add(
    {
      ...correction,
      name: 'undo',
      path: '/runs/{id}/undo',
      summary: 'Propose restoring the previous values. `yes` accepts that, and needs the role `approve`',
      body: z.strictObject({ where: z.string().optional(), yes: z.boolean().optional(), why }),
    },
    async (call) => {
      if (call.body.yes) demandRole(call.caller, 'approve');
      const options = { ...call.body, messageId: await repeatIdOf(call) };
      return withinTimeout(call, (waiting) => call.client.undo(call.param('id'), { ...options, ...waiting }));
    },
  );
}
