import { expect, it } from 'vitest';
import { describeSkipped, filesUsing, requirements, temporal } from './requirements.js';

it('knows the files that need Temporal, also through a helper', () => {
  const files = filesUsing(temporal);
  expect(files).toContain('test/engine/correct/story.test.ts');
  expect(files).toContain('test/load/load.test.ts');
  expect(files).not.toContain('test/domain/decide.test.ts');
});

it.each(requirements)('names the files that are skipped without $name, and how to install it', (requirement) => {
  const text = describeSkipped([requirement]);
  expect(text).toMatch(new RegExp(`^${requirement.name} is missing, .* SKIPPED:\n {4}test/.*\\.test\\.ts\n`));
  expect(text).toContain(`Install it: ${requirement.install}.`);
});
