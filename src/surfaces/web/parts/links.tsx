import type { ReactNode } from 'react';
import { download, withQuery } from '../server/http.js';
import { useAction, useGet } from '../server/queries.js';
import { Failure } from './states.js';

export function TemporalLink({ id }: { id: string }): ReactNode {
  const url = useGet<{ url: string | null }>(withQuery('/temporal-link', { id })).data?.url;
  if (!url) return null;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      Temporal UI
    </a>
  );
}

export function Export({ from, query }: { from: string; query: Record<string, string | undefined> }): ReactNode {
  const action = useAction();
  return (
    <span className="row">
      <Failure error={action.error} />
      {['csv', 'jsonl'].map((format) => (
        <button
          key={format}
          type="button"
          className="quiet"
          disabled={action.isPending}
          onClick={() => action.mutate(() => download(withQuery(from, { ...query, format })))}
        >
          Export {format.toUpperCase()}
        </button>
      ))}
    </span>
  );
}
