import { type ComponentProps, useEffect, useEffectEvent, useState } from 'react';
import { path, post } from '../server/http.js';
import type { Action } from '../server/queries.js';
import type { PlanOutline } from '../server/types.js';

export interface Reorder {
  /** For the button by which a step is dragged, or moved with the arrow keys. */
  handle(id: string): ComponentProps<'button'>;
  /** How the step looks during a drag. */
  classOf(id: string): string;
  announcement: string;
}

const edge = 40;

export function useReorder(plan: PlanOutline, action: Action): Reorder {
  const [drag, setDrag] = useState<{ id: string; over: string } | null>(null);
  const [announcement, announce] = useState('');
  const order = plan.steps.filter(({ struck }) => !struck).map(({ id }) => id);
  const forgetRefusal = useEffectEvent(() => action.isError && action.reset());
  // biome-ignore lint/correctness/useExhaustiveDependencies: a refusal is out of date once the plan has moved on
  useEffect(() => void forgetRefusal(), [plan.awaiting?.digest]);

  /** Gives the step the place that the target has now. */
  const move = (id: string, target: string | undefined): void => {
    if (target === undefined || target === id || action.isPending) return;
    const [from, to] = [order.indexOf(id), order.indexOf(target)];
    const before = order[to < from ? to : to + 1] ?? null;
    action.mutate(async () => {
      await post(path`/plans/${plan.id}/move`, { step: id, before, digest: plan.awaiting?.digest });
      announce(`${id} is now step ${to + 1} of ${order.length}.`);
    });
  };

  return {
    announcement,
    classOf(id) {
      if (drag?.id === id) return 'dragged';
      if (drag?.over !== id) return '';
      return order.indexOf(id) < order.indexOf(drag.id) ? 'drop-above' : 'drop-below';
    },
    handle: (id) => ({
      onKeyDown(event) {
        const way = { ArrowUp: -1, ArrowDown: 1 }[event.key];
        if (event.key === 'Escape') setDrag(null);
        if (way === undefined) return;
        event.preventDefault();
        move(id, order[order.indexOf(id) + way]);
      },
      onPointerDown({ button, currentTarget, pointerId }) {
        if (button !== 0) return;
        currentTarget.setPointerCapture(pointerId);
        setDrag({ id, over: id });
      },
      onPointerMove({ clientX, clientY, currentTarget }) {
        if (!drag) return;
        const list = currentTarget.closest('.steps');
        const { top = 0, bottom = 0 } = list?.getBoundingClientRect() ?? {};
        list?.scrollBy(0, Math.min(0, clientY - top - edge) + Math.max(0, clientY - bottom + edge));
        const over = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>('[data-step]')?.dataset.step;
        setDrag({ id, over: over ?? id });
      },
      onPointerUp() {
        move(id, drag?.over);
        setDrag(null);
      },
      onPointerCancel: () => setDrag(null),
    }),
  };
}
