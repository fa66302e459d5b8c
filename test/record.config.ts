import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.record.ts'],
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
