import type { ReactNode } from 'react';
import { inWords } from '../../../domain/report/progress.js';

type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'other' | 'plain';

const tones: Partial<Record<Tone, string>> = {
  good: 'done completed accepted unchanged',
  busy: 'running selecting planning pausing rewinding stopping started',
  warn: 'no_worker awaiting_approval awaiting_acceptance paused needs_decision asking unknown interrupted skipped invalid partly_undone',
  bad: 'failed blocked conflict fail',
  other: 'undone undo redo duplicate',
};

export function toneOf(state: string): string {
  return Object.entries(tones).find(([, states]) => states.split(' ').includes(state))?.[0] ?? 'plain';
}

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** An end that is not clean must not look like a success. */
export function StateBadge({
  state,
  clean = true,
  word,
}: {
  state: string;
  clean?: boolean;
  word?: string;
}): ReactNode {
  const isFlawed = !clean && toneOf(state) === 'good';
  return (
    <span className={`badge state ${isFlawed ? 'bad' : toneOf(state)}`}>
      {word ?? inWords(state)}
      {isFlawed && ', not clean'}
    </span>
  );
}
