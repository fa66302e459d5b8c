import { useInfiniteQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Failure } from '../parts/states.js';
import { Time } from '../parts/time.js';
import { get, path } from '../server/http.js';
import { live } from '../server/queries.js';
import type { PlanLog } from '../server/types.js';

/** The log keeps what a rewind takes from the steps, such as who answered. It can be large, so it is read on demand. */
export function PlanHistory({ id }: { id: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { data, error, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: [live, id, 'log'],
    queryFn: ({ pageParam, signal }) => get<PlanLog>(path`/plans/${id}/log?after=${pageParam}`, signal),
    initialPageParam: 0,
    getNextPageParam: ({ next }) => next,
    enabled: isOpen,
  });
  return (
    <details className="history" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Who did what</summary>
      {data?.pages
        .flatMap(({ entries }) => entries)
        .map(({ number, at, summary }) => (
          <p key={number} className="journal-line">
            <Time at={at} exact />
            <span className="what">{summary}</span>
          </p>
        ))}
      <Failure error={error} />
      {hasNextPage && (
        <button type="button" className="quiet" onClick={() => fetchNextPage()}>
          Show more
        </button>
      )}
    </details>
  );
}
