import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, beforeAll } from 'vitest';
import { type Client, connect, type RunView } from '../../../src/client.js';
import type { Job } from '../../../src/domain/run/job.js';

type Select = Job['select'];

export const copies = (...fields: string[]) => Object.fromEntries(fields.map((field) => [field, `{{ ${field} }}`]));

/** A project with no engine, for dry runs of files against a table with a column of each type. */
export function useDesk() {
  const directory = mkdtempSync(join(tmpdir(), 'holdpoint-files-'));
  let client: Client;
  beforeAll(async () => {
    const shop = new Sqlite(join(directory, 'shop.db'));
    shop.exec(`create table items (id integer primary key, sku text, city text, zip text, price real, stock integer,
        due date, active boolean, shipped text, note text);
      insert into items (id, sku, city, shipped) values (1, '00123', 'Old', '2025-01-01'), (2, '123', 'Old', null),
        (3, 'twin', 'Old', null), (123, 'twin', 'Old', null)`);
    shop.close();
    const config = join(directory, 'holdpoint.yaml');
    writeFileSync(config, 'connections:\r\n  shop:\r\n    type: sqlite\r\n    file: shop.db\r\n');
    client = await connect({ config });
  });
  afterAll(async () => {
    await client.close();
    rmSync(directory, { recursive: true });
  });

  function preview(
    content: string | Buffer,
    update: NonNullable<Job['update']>,
    select: Select = {},
  ): Promise<RunView> {
    const file = join(directory, select.file ?? 'changes.csv');
    writeFileSync(file, content);
    return client.run({ select: { ...select, file }, update: { target: 'shop.items', ...update } }, { dryRun: true });
  }
  return {
    directory,
    client: () => client,
    preview,
    /** What would be written, by key. */
    async goals(...args: Parameters<typeof preview>) {
      const { report } = await preview(...args);
      return Object.fromEntries(report.lists.flatMap(({ first }) => first.map(({ key, after }) => [key, after])));
    },
  };
}
