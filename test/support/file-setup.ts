import { afterAll, vi } from 'vitest';
import { dropDatabases } from './postgres.js';

afterAll(async () => {
  vi.useRealTimers();
  await dropDatabases();
});
