// A whole action, as small as one can be: it appends a line to a file for each item.
import { appendFileSync } from 'node:fs';
import { z } from 'zod';
import { contentRules, textContent, textField } from '../../../src/actions/effect/content.js';
import { effectAction } from '../../../src/actions/effect/index.js';
import { templateShape } from '../../../src/actions/rules.js';
import { viewOfChange, viewOfEffect } from '../../../src/domain/report/item-view.js';

const schema = z.strictObject({ file: z.string(), line: z.string() });

export const append = effectAction({
  name: 'append',
  schema,
  takes: ['once'],
  reach: async () => 'irreversible',
  async define(_, selected, { file }) {
    return { definition: { ...selected, outlet: { kind: 'append', connection: file, identity: file } }, set: {} };
  },
  async compile(_, definition, __, run) {
    const line = textField(
      'append.line',
      schema.parse(Reflect.get(definition.job, 'append')).line,
      templateShape(definition),
    );
    return contentRules(definition, textContent('append', { line }), run);
  },
  effect: async (_, { connection: file }) => ({
    replay: { class: 'unsafe' },
    check: async () => {},
    howToCheck: () => `Look in ${file}.`,
    async perform({ line }) {
      appendFileSync(file, `${line}\n`);
      return { ok: true, value: { ref: null } };
    },
  }),
  views: () => ({
    fields: ['line'],
    reversible: false,
    item: (item) => viewOfEffect(item, ['line']),
    change: (item, change) => viewOfChange(item, change, []),
  }),
});
