import { type ReactNode, useEffect, useRef } from 'react';
import { Problem } from '../server/http.js';

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

/** The answer to an action comes into view, wherever its button was. */
export function Failure({ error, lead }: { error: Error | null | undefined; lead?: string }): ReactNode {
  const note = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    if (error instanceof Problem && error.isAnswer) note.current?.scrollIntoView({ block: 'nearest' });
  }, [error]);
  if (!error) return null;
  const isStale = error instanceof Problem && error.code === 'stale';
  return (
    <p ref={note} className="note bad" role="alert">
      {lead && !isStale && <strong>{lead} </strong>}
      {isStale && <strong>Someone else was first, or things have changed since you looked. </strong>}
      {error.message}
    </p>
  );
}

/** A whole page that has no data yet, or cannot get it. */
export function Unready({ error }: { error: Error | null }): ReactNode {
  if (error) {
    return (
      <Empty title="This cannot be shown">
        <Failure error={error} />
        <a href="#/">See all runs</a>
      </Empty>
    );
  }
  return (
    <div className="page" role="status" aria-label="Loading">
      <div className="skeleton short" />
      <div className="skeleton" />
      <div className="skeleton" />
    </div>
  );
}
