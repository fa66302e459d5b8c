import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/load/*.load.ts'],
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 1_200_000,
    hookTimeout: 90_000,
  },
});
