import type { ReactNode } from 'react';
import { Dialog } from '../parts/dialog.js';
import { Failure } from '../parts/states.js';
import { path } from '../server/http.js';
import { useLive } from '../server/queries.js';
import type { Item, Journal } from '../server/types.js';
import { remarkOf, Values } from './item-rows.js';
import { JournalLine } from './journal.js';

export function ItemDialog({ runId, item, onClose }: { runId: string; item: Item; onClose(): void }): ReactNode {
  const { data, error } = useLive<Journal>(path`/runs/${runId}/journal?key=${item.key}`);
  return (
    <Dialog title={`Item ${item.key}`} onClose={onClose}>
      <Values item={item} />
      {remarkOf(item) && <p className="note">{remarkOf(item)}</p>}
      <h3>Journal</h3>
      {/* An item that a proposal would add is not in the run yet. */}
      {item.change !== 'add' && <Failure error={error} />}
      {data?.lines.length === 0 && <p className="muted">Nothing has happened to it yet.</p>}
      <div>
        {data?.lines.map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the journal only grows
          <JournalLine key={index} line={line} />
        ))}
      </div>
    </Dialog>
  );
}
