import { linkTo } from '../route.js';
import { post } from '../server/http.js';
import { type Action, useAction } from '../server/queries.js';

/** Makes a run or a plan, and goes to its page, where it is approved. */
export function useStart(kind: 'runs' | 'plans'): { action: Action; start(to: string, body: object): void } {
  const action = useAction();
  const start = (to: string, body: object): void =>
    action.mutate(async () => {
      location.hash = linkTo(kind, (await post<{ id: string }>(`${to}?timeout=2`, body)).id);
    });
  return { action, start };
}
