import { readFileSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { expandableSchema } from '../../../src/config/variables.js';
import { type ConnectionSettings, type Connector, guardsOf, guardsSchema } from '../../../src/connectors/connector.js';
import type { Column } from '../../../src/domain/column.js';
import { matches } from '../../../src/domain/condition/index.js';
import type { Table } from '../../../src/domain/connector.js';
import { badInput } from '../../../src/domain/errors.js';
import { holds, pick, type Row } from '../../../src/domain/value.js';

const schema = z.strictObject({ type: z.literal('notebook'), file: expandableSchema, ...guardsSchema.shape });

const columns: Column[] = [
  { name: 'id', kind: 'number', type: 'integer', nullable: false, generated: false },
  { name: 'text', kind: 'text', type: 'text', nullable: true, generated: false },
];

/** A toy connector: a JSON file of notes, in the order of their ids, as the table `notes`. It has a single writer. */
export const notebook: Connector<z.infer<typeof schema>, ConnectionSettings & { file: string }> = {
  schema,
  settings(name, written, section) {
    const entry = section.expand(written);
    return { type: entry.type, name, identity: entry.file, file: section.absolute(entry.file), ...guardsOf(entry) };
  },
  tables: {
    open: async ({ file }) => ({
      async table(name) {
        if (name !== 'notes') throw badInput(`A notebook has no table "${name}".`);
        return notesIn(file);
      },
      tableNames: async () => ['notes'],
      close: async () => {},
    }),
  },
};

function notesIn(file: string): Table {
  const read = (): Row[] => JSON.parse(readFileSync(file, 'utf8'));
  return {
    shape: { name: 'notes', columns, primaryKey: ['id'], writable: true },
    mostAtOnce: 1,
    scan: async ({ where, after, limit }) =>
      read()
        .filter((row) => (!after || Number(row.id) > Number(after.id)) && (!where || matches(where, row)))
        .slice(0, limit),
    find: async (fields, values) => values.map((wanted) => read().filter((row) => holds(row, pick(wanted, fields)))),
    findBadKey: async () => null,
    async lock(keys) {
      let notes = read();
      return {
        ok: true,
        value: {
          rows: keys.map((key) => notes.find((row) => holds(row, key)) ?? null),
          async write(key, values) {
            notes = notes.map((row) => (holds(row, key) ? { ...row, ...values } : row));
            return { ok: true, value: values };
          },
          async commit() {
            writeFileSync(file, JSON.stringify(notes));
            return { ok: true, value: null };
          },
          rollback: async () => {},
        },
      };
    },
  };
}
