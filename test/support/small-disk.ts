import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export interface SmallDisk {
  /** A file system of its own. Otherwise only the writer is limited, and deleting a file makes it no room. */
  isMounted: boolean;
  /** Leaves the process `room` bytes more, or nothing. */
  fill(writer: { pid: number }, room?: number): void;
  free(): void;
}

/** A tmpfs at `folder` if this user may mount one, and otherwise `limitedFiles`. */
export function smallDisk(folder: string): SmallDisk {
  mkdirSync(folder, { recursive: true });
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=24m', 'tmpfs', folder]).status !== 0) return limitedFiles(folder);
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  const filler = join(folder, 'filler');
  return {
    isMounted: true,
    fill(_, room = 0) {
      const { bavail, bsize } = statfsSync(folder);
      writeFileSync(filler, Buffer.alloc(bavail * bsize - room));
    },
    free: () => rmSync(filler),
  };
}

/** The kernel refuses the writer any write past a size. */
export function limitedFiles(folder: string): SmallDisk {
  let limited = 0;
  const limit = (bytes: number | string) => void execFileSync('prlimit', [`--pid=${limited}`, `--fsize=${bytes}:`]);
  return {
    isMounted: false,
    fill({ pid }, room) {
      limited = pid;
      const sizes = readdirSync(folder).map((name) => (name.endsWith('.db') ? statSync(join(folder, name)).size : 0));
      limit(room === undefined ? 0 : Math.max(...sizes) + room);
    },
    free: () => limit('unlimited'),
  };
}
