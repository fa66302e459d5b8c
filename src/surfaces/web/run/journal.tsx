import { useInfiniteQuery } from '@tanstack/react-query';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { counted } from '../../../domain/words.js';
import { StateBadge } from '../parts/badge.js';
import { Export } from '../parts/links.js';
import { Failure } from '../parts/states.js';
import { Time } from '../parts/time.js';
import { useSettled } from '../parts/use-settled.js';
import { get, path, withQuery } from '../server/http.js';
import type { Journal, JournalPage } from '../server/types.js';
import { rowFate, Values } from './values.js';

type Line = Journal['lines'][number] & { key?: string; to?: string };

const rereadAfterMs = 1000;

/** The other rows that a delete took along, or its undo brought back. */
function Related({ rows }: { rows: NonNullable<Line['related']> }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const tables = [...new Set(rows.map(({ table }) => table))];
  const counts = tables.map(
    (name) => `${counted(rows.filter(({ table }) => table === name).length, 'row')} of ${name}`,
  );
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>With {counts.join(', ')}</summary>
      {isOpen &&
        rows.map((row) => {
          const key = Object.entries(row.key).map((pair) => pair.join(' = '));
          const name = `${row.table}, ${key.join(', ')}`;
          return (
            <div key={`${name} ${rowFate(row)}`} className="related">
              <strong>{name}</strong>
              <Values item={row} />
            </div>
          );
        })}
    </details>
  );
}

export function JournalLine({ line }: { line: Line }): ReactNode {
  const { to, related = [], note, ref, actor, attempt, inferred, late } = line;
  const remarks = [
    to && `to ${to}`,
    note,
    ref,
    actor && `by ${actor}`,
    attempt && `attempt ${attempt}`,
    inferred && 'read from the row',
    late && 'came late',
  ];
  return (
    <div className="journal-line">
      <Time at={line.at} exact />
      {line.key !== undefined && <code>{line.key}</code>}
      <span className="event">
        <StateBadge state={line.event} />
      </span>
      <div className="what">
        <Values item={line} />
        {related.length > 0 && <Related rows={related} />}
        <span className="muted">{remarks.filter(Boolean).join(' · ')}</span>
      </div>
    </div>
  );
}

/** `version` changes when it is worth reading again. */
export function RunJournal({ runId, version }: { runId: string; version: string }): ReactNode {
  const [text, setText] = useState('');
  const search = useSettled(text).trim();
  const scroller = useRef<HTMLElement>(null);
  const from = path`/runs/${runId}/journal`;
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = useInfiniteQuery({
    queryKey: [from, search],
    queryFn: ({ pageParam, signal }) =>
      get<JournalPage>(withQuery(`${from}/search`, { search, after: pageParam }), signal),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
  });
  // The lines stay on show while they are read again, and a busy run does not cut one read short with the next.
  const [readVersion, setReadVersion] = useState(version);
  const isBehind = version !== readVersion && !isFetching;
  const catchUp = useEffectEvent(() => {
    setReadVersion(version);
    void refetch();
  });
  useEffect(() => {
    const timer = isBehind ? setTimeout(catchUp, rereadAfterMs) : undefined;
    return () => clearTimeout(timer);
  }, [isBehind]);
  const lines = data?.pages.flatMap((page) => page.lines) ?? [];
  const virtual = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 36,
    overscan: 8,
  });
  const rows = virtual.getVirtualItems();
  const wantsMore = hasNextPage && !isFetching && !error && (rows.at(-1)?.index ?? 0) >= lines.length - 10;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a page with no match must lead on to the next
  useEffect(() => {
    if (wantsMore) void fetchNextPage();
  }, [wantsMore, fetchNextPage, data]);
  const absence = search ? 'No line has that text.' : 'Nothing is written yet.';
  return (
    <div className="stack tight">
      <div className="heading">
        <input
          type="search"
          aria-label="Search the journal"
          placeholder="Search keys, values and recipients"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <Export from={`${from}/export`} query={{ search }} />
      </div>
      <Failure error={error} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section ref={scroller} className="items journal" aria-label="Journal" tabIndex={0}>
        {lines.length === 0 && !error && <p className="muted">{isFetching || hasNextPage ? 'Searching…' : absence}</p>}
        <div className="virtual" style={{ height: virtual.getTotalSize() }}>
          {rows.map(({ index, start }) => (
            <div key={index} ref={virtual.measureElement} data-index={index} style={{ top: start }}>
              {lines[index] && <JournalLine line={lines[index]} />}
            </div>
          ))}
        </div>
      </section>
    </div>
  );
}
