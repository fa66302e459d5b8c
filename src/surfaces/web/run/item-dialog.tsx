import type { ReactNode } from 'react';
import { AuditLink } from '../audit.js';
import { Dialog } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { path } from '../server/http.js';
import { useLive } from '../server/queries.js';
import type { Item, Journal } from '../server/types.js';
import { remarkOf } from './columns.js';
import { JournalLine } from './journal.js';
import { Value, Values } from './values.js';

interface Props {
  runId: string;
  item: Item;
  onPick?(field: string): void;
  onClose(): void;
}

export function ItemDialog({ runId, item, onPick, onClose }: Props): ReactNode {
  const { data, error } = useLive<Journal>(path`/runs/${runId}/journal?key=${item.key}`);
  const { before, after, record = {} } = item;
  const isOnlyRecord = !after && Object.keys(before ?? {}).every((field) => Object.hasOwn(record, field));
  return (
    <Dialog title={`Item ${item.key}`} onClose={onClose}>
      {/* An item's null may also mean that it has no new values. Its journal tells of rows that came and went. */}
      {!isOnlyRecord && <Values item={{ ...item, before: before ?? undefined, after: after ?? undefined }} />}
      {remarkOf(item) && <p className="note">{remarkOf(item)}</p>}
      <h3>As it was selected</h3>
      <dl className="values">
        {Object.entries(record).map(([field, value]) => (
          <div key={field}>
            <dt>{field}</dt>
            <dd>
              {onPick ? (
                <button type="button" className="link" onClick={() => onPick(field)}>
                  <Value of={value} />
                </button>
              ) : (
                <Value of={value} />
              )}
            </dd>
          </div>
        ))}
      </dl>
      <div className="heading">
        <h3>Journal</h3>
        <AuditLink runId={runId} itemKey={item.key} />
      </div>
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
