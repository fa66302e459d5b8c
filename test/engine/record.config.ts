import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.record.ts'],
    globalSetup: 'test/support/temporal-setup.ts',
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
