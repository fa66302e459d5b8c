import type { Step } from '../server/types.js';

export type Line = { key: string } & ({ step: Step } | { folded: Step[]; isOpen: boolean });

const shortestFold = 5;

/** A step that is uncertain, or has done what cannot be undone, stays in view. */
function isFinished({ state, struck, doubt, reach }: Step): boolean {
  return state === 'done' && !struck && doubt === null && reach !== 'irreversible';
}

/** Each long stretch of finished steps gets one line, and its steps only if that line is open. */
export function linesOf(steps: Step[], opened: ReadonlySet<string>): Line[] {
  const stretches: Step[][] = [];
  for (const step of steps) {
    const last = stretches.at(-1);
    if (last?.[0] && isFinished(last[0]) && isFinished(step)) last.push(step);
    else stretches.push([step]);
  }
  return stretches.flatMap((stretch): Line[] => {
    const lines = stretch.map((step) => ({ key: keyOf(step), step }));
    if (stretch.length < shortestFold) return lines;
    const key = `fold ${stretch[0]?.number}`;
    const isOpen = opened.has(key);
    // Nor does a step fold away while someone reads it.
    return [{ key, folded: stretch, isOpen }, ...lines.filter((line) => isOpen || opened.has(line.key))];
  });
}

export function keyOf(step: Step): string {
  return `step ${step.number}`;
}
