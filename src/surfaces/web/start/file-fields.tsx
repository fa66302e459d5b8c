import type { ReactNode } from 'react';
import { counted } from '../../../domain/words.js';
import { Failure } from '../parts/states.js';
import { path, request } from '../server/http.js';
import { useAction } from '../server/queries.js';
import type { Table } from '../server/types.js';
import type { Draft } from './draft.js';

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
