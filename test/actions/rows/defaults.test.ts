import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useProject } from '../../support/project.js';
import { onTables } from './tables.js';

describe('an insert that is corrected to read an empty cell', () => {
  const project = useProject({ target: 'sqlite', orders: 1 });
  const { create, run, column, reasons } = onTables(project);

  it('gives the rows to come their default, and fails those that it has written', async () => {
    await create("create table notes (id KEY, note text default 'none')");
    const file = join(project.directory, 'notes.csv');
    writeFileSync(file, 'id,wrong,right\n1,x,\n2,x,\n3,x,y\n');
    const { id } = await run({
      select: { file, key: 'id' },
      insert: { into: 'shop.notes', values: { id: '{{ id }}', note: '{{ wrong }}' } },
      pace: { trial: 1 },
    });
    await project.client.amend(id, { set: { note: '{{ right }}' } });
    expect(await project.accept(await project.client.wait(id))).toMatchObject({ clean: false, live: 3 });
    expect(await column('note from notes order by id')).toEqual(['x', 'none', 'y']);
    expect(await reasons(id, 'failed')).toEqual({ 1: expect.stringContaining('note would get its default') });

    await project.client.undo(id, { yes: true, where: 'id = 1' });
    await project.client.amend(id, { include: 'id = 1' });
    expect(await project.accept(await project.client.wait(id))).toMatchObject({ clean: true });
    expect(await column('note from notes order by id')).toEqual(['none', 'none', 'y']);
  });
});
