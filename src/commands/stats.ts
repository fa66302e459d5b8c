import type { Ledger } from '../ledger/ledger.js';

export interface Stats {
  runs: number;
  /** Runs that got a message, a correction or an undo, or were aborted once approved. */
  interrupted: number;
  startedWrong: number;
  changedMind: number;
  notSaid: number;
  /** Writes that had passed the gate when a message was stored. At most one for each stop. */
  writtenAfterStop: number;
}

export async function readStats(ledger: Ledger): Promise<Stats> {
  const stats: Stats = { runs: 0, interrupted: 0, startedWrong: 0, changedMind: 0, notSaid: 0, writtenAfterStop: 0 };
  for await (const { run } of ledger.all()) {
    stats.runs += 1;
    stats.writtenAfterStop += run.writtenAfterStop;
    if (run.messages === 0 && !(run.aborted && run.approved)) continue;
    stats.interrupted += 1;
    stats[run.why === null ? 'notSaid' : run.why === 'started_wrong' ? 'startedWrong' : 'changedMind'] += 1;
  }
  return stats;
}
