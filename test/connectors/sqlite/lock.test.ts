import { expect, test, vi } from 'vitest';
import { whenUnlocked } from '../../../src/connectors/sqlite/lock.js';

const failingWith = (code: string) => () => {
  throw Object.assign(new Error(code), { code });
};

test('repeats an attempt only while SQLite is busy, and only until the time-out', async () => {
  const busyOnce = vi.fn(() => 'done').mockImplementationOnce(failingWith('SQLITE_BUSY_RECOVERY'));
  expect(await whenUnlocked(busyOnce, 20_000)).toBe('done');
  await expect(whenUnlocked(failingWith('SQLITE_BUSY'), 10)).rejects.toThrow('SQLITE_BUSY');
  const full = vi.fn(failingWith('SQLITE_FULL'));
  await expect(whenUnlocked(full, 20_000)).rejects.toThrow('SQLITE_FULL');
  expect(full).toHaveBeenCalledOnce();
});
