import type { ReactNode } from 'react';
import { inWords } from '../../../domain/report/progress.js';
import { counted } from '../../../domain/words.js';
import { Switcher } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { path, request } from '../server/http.js';
import { useAction } from '../server/queries.js';
import type { Table } from '../server/types.js';
import { type Draft, templateFor } from './draft.js';

export interface FieldProps {
  draft: Draft;
  table: Table | undefined;
  change(part: Partial<Draft>): void;
}

export function FileFields({ draft, table, change }: FieldProps): ReactNode {
  const action = useAction();
  const upload = (file: File | undefined): void =>
    file &&
    action.mutate(async () => {
      change({ upload: null });
      const response = await request(path`/uploads?name=${file.name}`, { method: 'POST', body: file });
      change({ upload: await response.json() });
    });
  const field = draft.matchField || table?.primaryKey[0] || '';
  const stored = draft.upload && `${draft.upload.name}, ${counted(draft.upload.bytes, 'byte')}`;
  return (
    <>
      {/* The input covers the whole area, and takes a dropped file by itself. */}
      <label className="drop">
        {action.isPending ? 'Uploading…' : (stored ?? 'Drop a CSV, Excel or JSON file here, or pick one')}
        <input
          type="file"
          onChange={({ target }) => {
            upload(target.files?.[0]);
            // The same file may come again, mended.
            target.value = '';
          }}
        />
      </label>
      <Failure error={action.error} />
      <div className="pair">
        <label>
          Find each row by
          <select value={field} onChange={({ target }) => change({ matchField: target.value })}>
            {table?.columns.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <label>
          Its column in the file
          <input
            placeholder={field}
            value={draft.matchColumn}
            onChange={({ target }) => change({ matchColumn: target.value })}
          />
        </label>
      </div>
    </>
  );
}

export function ActionFields(props: FieldProps & { fromFile: boolean; mailers: string[] }): ReactNode {
  const { draft, mailers, change } = props;
  const mailings = mailers.map((name): [string, string] => [name, `Send mail through ${name}`]);
  return (
    <div className="stack tight">
      {mailers.length > 0 && (
        <Switcher
          label="Action"
          value={draft.via}
          onChange={(via) => change({ via })}
          options={[['', 'Change rows'], ...mailings]}
        />
      )}
      {draft.via ? <MailFields {...props} /> : <Assignments {...props} />}
      <p className="muted">
        Write <code>{'{{ column }}'}</code> for a value from the row.
      </p>
    </div>
  );
}

function MailFields({ draft: { mail }, change }: FieldProps): ReactNode {
  return (['to', 'subject', 'text'] as const).map((part) => {
    const Control = part === 'text' ? 'textarea' : 'input';
    return (
      // biome-ignore lint/a11y/noLabelWithoutControl: it holds one
      <label key={part}>
        {inWords(part)}
        <Control value={mail[part]} onChange={({ target }) => change({ mail: { ...mail, [part]: target.value } })} />
      </label>
    );
  });
}

function Assignments({ draft: { set }, table, fromFile, change }: FieldProps & { fromFile: boolean }): ReactNode {
  const free = table?.columns.filter(({ name, writable }) => writable && !set.some(({ field }) => field === name));
  const assign = (field: string, value: string | null): void =>
    change({ set: set.map((one) => (one.field === field ? { field, value } : one)) });
  return (
    <>
      {set.map(({ field, value }) => (
        <div key={field} className="assignment">
          <label>
            New {field}
            <input
              disabled={value === null}
              value={value ?? ''}
              onChange={({ target }) => assign(field, target.value)}
            />
          </label>
          <label className="check">
            <input
              type="checkbox"
              checked={value === null}
              onChange={() => assign(field, value === null ? '' : null)}
            />
            Null
          </label>
          <button
            type="button"
            className="quiet"
            aria-label={`Remove ${field}`}
            onClick={() => change({ set: set.filter((one) => one.field !== field) })}
          >
            Remove
          </button>
        </div>
      ))}
      <label>
        {set.length > 0 ? 'Change another column' : 'Change a column'}
        <select
          value=""
          disabled={!free?.length}
          onChange={({ target: { value: field } }) =>
            change({ set: [...set, { field, value: fromFile ? templateFor(field) : '' }] })
          }
        >
          <option value="">Pick a column</option>
          {free?.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
    </>
  );
}
