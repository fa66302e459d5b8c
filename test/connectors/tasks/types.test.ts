import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';

it('types a task from its input to its undo', () => {
  const options = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2023 --lib es2023';
  const tsc = ['node_modules/typescript/bin/tsc', ...options.split(' '), '--types', 'node'];
  const { stdout, status } = spawnSync(process.execPath, [...tsc, 'test/connectors/tasks/types.fixture.ts'], {
    encoding: 'utf8',
  });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});
