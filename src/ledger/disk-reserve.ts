import { randomBytes } from 'node:crypto';
import { rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { HoldpointError, meansNoSpace, messageOf } from '../domain/errors.js';

const reserveBytes = 1024 * 1024;
/** Less than one commit may need. */
const nextToNothingBytes = 64 * 1024;

export class LedgerFull extends HoldpointError {
  constructor(detail?: string) {
    super('unreachable', `The ledger's disk is full${detail ? ` (${detail})` : ''}. Free some space.`);
  }
}

/** Whether the ledger refused a change for want of space. Then nothing of that change is stored. */
export function isLedgerFull(error: unknown): boolean {
  return error instanceof LedgerFull || (error instanceof HoldpointError && meansNoSpace(error.cause));
}

/** A file beside a SQLite ledger. Deleting it makes room for what must be stored on a full disk. */
export class DiskReserve {
  /** How often this process has found the disk full. */
  releases = 0;
  private readonly file: string | null;

  /** A PostgreSQL ledger has no file, and its disk is out of our reach. */
  constructor(ledgerFile: string | null) {
    this.file = ledgerFile && `${ledgerFile}.reserve`;
  }

  /** Makes it anew if it was spent. Throws if there is no room for it. */
  keep(): void {
    if (!this.file || statSync(this.file, { throwIfNoEntry: false })?.size === reserveBytes) return;
    try {
      // A file system may compress zeros away.
      writeFileSync(this.file, randomBytes(reserveBytes), { mode: 0o600, flush: true });
    } catch (error) {
      rmSync(this.file, { force: true });
      if (meansNoSpace(error)) throw new LedgerFull(`${dirname(this.file)} has less than 1 MB free`);
      throw new HoldpointError('unreachable', `The ledger's reserve cannot be written: ${messageOf(error)}.`);
    }
  }

  release(): void {
    this.releases++;
    if (this.file) rmSync(this.file, { force: true });
  }

  /** Does `store` once more, in the reserve's room, if the disk is full. */
  async spendOn<T>(store: () => Promise<T>): Promise<T> {
    try {
      return await store();
    } catch (error) {
      if (!isLedgerFull(error)) throw error;
      this.release();
      return store();
    }
  }

  diskIsFull(): boolean {
    if (!this.file) return false;
    const { bavail, bsize, blocks } = statfsSync(dirname(this.file));
    return blocks > 0 && bavail * bsize < nextToNothingBytes;
  }
}
