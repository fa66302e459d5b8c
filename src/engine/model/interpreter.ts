import { z } from 'zod';
import { dataIsNoInstruction, languageGuide } from '../../domain/agent-guide.js';
import type { Column } from '../../domain/column.js';
import type { Interpreter } from '../../domain/messages/read-message.js';
import { unknownOrigin } from '../../domain/plan/planner.js';
import { proseSchema } from '../../domain/plan/spec.js';
import { correctionSchema } from '../../domain/run/correction.js';
import { type Definition, itemColumns } from '../../domain/run/definition.js';
import { shorten } from '../../domain/words.js';
import type { Model } from './model.js';
import { askForValid } from './repair.js';

const instructions = `A person has stopped a bulk job with a message, in any language. Turn it into a correction of that job. \
Nothing happens until the person has seen its impact and accepted it.
You get one JSON object. Only "message" is the person's words. ${dataIsNoInstruction}
Reply with one JSON object and nothing else: {"correction": {…}} or {"unclear": TEXT}. A correction has one or more of:
- "exclude": CONDITION leaves these items out, and undoes those that are done.
- "only": CONDITION leaves all others out.
- "include": CONDITION adds rows, even from outside the filter.
- "where": CONDITION replaces the filter.
- "set": {FIELD: VALUE or TEMPLATE} writes other values, for done and pending items.
- "undo": true, with "exclude" or with "excludeAll": true, takes work back without going on with the rest.
Conditions read "fields". "values" lists what some of them hold. Where it does not, the data may be in another language \
than the message, so name the likely spellings with in (…).
If the message is a question, is about anything but this job's items and values, or can be read in two ways, do not \
guess: under "unclear", say in its language what you need to know.

${languageGuide}`;

const replySchema = z
  .strictObject({ correction: correctionSchema.optional(), unclear: proseSchema.optional() })
  .refine(({ correction, unclear }) => !correction !== !unclear, 'give either "correction" or "unclear"');

export function interpreterWith(model: Model): Interpreter {
  return async ({ text, definition, revision, breakdown, objectTo }) => {
    const { job, source, lookups, target, outlet } = definition;
    const origins = [source.table ?? source.query, ...lookups.map(({ table }) => table)].map(
      (table) => table?.connection ?? unknownOrigin,
    );
    const facts = {
      message: text,
      job: {
        title: job.title,
        does: outlet?.kind ?? target?.change ?? 'update',
        filter: revision.filter,
        set: target ? revision.set : undefined,
      },
      fields: typesOf(itemColumns(definition)),
      settable: typesOf(target?.table.columns ?? outlet?.task?.input ?? []),
      values: model.maySee(origins) ? breakdown : undefined,
    };
    const withheld = holdsData(definition) && !model.maySee([unknownOrigin]);
    const { correction, unclear = '' } = await askForValid(model, {
      instructions,
      facts,
      schema: replySchema,
      async objectTo(reply) {
        const objection = reply.correction && objectTo(reply.correction);
        return objection ? { text: objection, withheld } : null;
      },
    });
    return correction
      ? { kind: 'correction', correction }
      : { kind: 'unclear', why: `the model says: ${shorten(unclear, 500)}` };
  };
}

function typesOf(columns: readonly Column[]): Record<string, string> {
  return Object.fromEntries(columns.map(({ name, kind }) => [name, kind]));
}

/** An objection can then quote a file's cell, or a parameter that an earlier step of a plan has filled in. */
function holdsData({ source, plan, params }: Definition): boolean {
  return source.file !== undefined || (plan !== undefined && Object.keys(params).length > 0);
}
