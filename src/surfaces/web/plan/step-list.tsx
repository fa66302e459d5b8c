import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { counted } from '../../../domain/words.js';
import { Failure } from '../parts/states.js';
import { useAction } from '../server/queries.js';
import type { PlanOutline, Step } from '../server/types.js';
import { type Steering, StepDetail, StepRow } from './step-row.js';
import { useReorder } from './use-reorder.js';

interface Props {
  plan: PlanOutline;
  /** Null once the plan has ended, or if the token may only view. */
  steer: Steering | null;
}

export function StepList({ plan, steer }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const [focused, setFocused] = useState('');
  const action = useAction();
  const reorder = useReorder(plan, action);
  const lines = linesOf(plan.steps, opened);
  const held = lines.findIndex(({ key }) => key === focused);
  const virtual = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => lines[index]?.key ?? index,
    estimateSize: () => 62,
    overscan: 6,
    // A row that has the focus or is being dragged must outlive its scrolling out of view.
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), held])].filter((index) => index >= 0).sort((a, b) => a - b),
  });
  const toggle = (key: string): void =>
    setOpened(new Set(opened.has(key) ? [...opened].filter((other) => other !== key) : [...opened, key]));

  const current = plan.steps.find(({ id, struck }) => !struck && id === plan.awaiting?.step);
  const jump = (): void => {
    if (current) {
      setOpened(new Set([...opened, keyOf(current)]));
      const index = lines.findIndex(({ key }) => key === keyOf(current));
      if (index >= 0) virtual.scrollToIndex(index, { align: 'start' });
    }
    document.getElementById('headline')?.focus();
  };
  const onKey = useEffectEvent(({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent) => {
    const isTyping = target instanceof Element && target.closest('input, textarea, dialog');
    if (key === 'n' && !isTyping && !ctrlKey && !metaKey && !altKey) jump();
  });
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  return (
    <section className="stack tight step-column" aria-label="Steps">
      <div className="heading">
        <h2>Steps</h2>
        <span className="row">
          {steer?.mayRewind && plan.done > 0 && (
            <button type="button" className="quiet" onClick={() => steer.open({ type: 'rewind', to: null })}>
              Rewind all…
            </button>
          )}
          {plan.awaiting && (
            <button type="button" className="quiet" aria-keyshortcuts="n" onClick={jump}>
              What needs me <kbd>n</kbd>
            </button>
          )}
        </span>
      </div>
      <Failure error={action.error} />
      <span className="unseen" role="status">
        {reorder.announcement}
      </span>
      <div ref={scroller} className="steps" aria-busy={action.isPending}>
        {lines.length === 0 && <p className="muted">There are no steps yet.</p>}
        <ol className="virtual" style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, start }) => {
            const line = lines[index];
            if (!line) return null;
            return (
              <li
                key={line.key}
                ref={virtual.measureElement}
                data-index={index}
                aria-posinset={index + 1}
                aria-setsize={lines.length}
                style={{ top: start }}
                onFocus={() => setFocused(line.key)}
              >
                {'folded' in line ? (
                  <button type="button" className="fold" aria-expanded={line.isOpen} onClick={() => toggle(line.key)}>
                    {counted(line.folded.length, 'finished step')}: {line.folded[0]?.id} to {line.folded.at(-1)?.id}
                  </button>
                ) : (
                  <StepRow
                    step={line.step}
                    isCurrent={line.step === current}
                    reorder={steer && reorder}
                    onToggle={() => toggle(line.key)}
                  >
                    {opened.has(line.key) && <StepDetail plan={plan} step={line.step} steer={steer} />}
                  </StepRow>
                )}
              </li>
            );
          })}
        </ol>
      </div>
    </section>
  );
}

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
