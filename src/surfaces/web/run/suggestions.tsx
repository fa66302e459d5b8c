import type { ReactNode } from 'react';
import { counted } from '../../../domain/words.js';
import { Failure } from '../parts/states.js';
import { useMay } from '../server/caller.js';
import { post } from '../server/http.js';
import { useAction } from '../server/queries.js';
import type { RunView } from '../server/types.js';

interface Props {
  /** The path of the run or plan. */
  subject: string;
  view: Pick<RunView, 'suggestions'> & { awaiting: { digest: string } | null };
}

/** A pick is sent as a message, so it leads to the usual proposal. */
export function Suggestions({ subject, view: { suggestions, awaiting } }: Props): ReactNode {
  const action = useAction();
  if (!useMay('propose') || suggestions.length === 0) return <Failure error={action.error} />;
  return (
    <section className="suggestions stack tight" aria-label="Suggestions">
      <h3>Did you mean</h3>
      {suggestions.map(({ text, label, items }) => (
        <button
          key={text}
          type="button"
          disabled={action.isPending}
          onClick={({ detail }) =>
            detail < 2 && action.mutate(() => post(`${subject}/messages`, { text, digest: awaiting?.digest }))
          }
        >
          <span>{label}</span> <span className="muted">{counted(items, 'item')}</span>
        </button>
      ))}
      <Failure error={action.error} />
    </section>
  );
}
