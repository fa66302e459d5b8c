import type { ReactNode } from 'react';
import { labels } from './advice.js';
import { Check, ColumnButtons, ColumnChecks, type FieldProps, RemoveButton, Select } from './controls.js';
import type { Match } from './draft.js';

/** Which rows the job takes, and what tells them apart. */
export function RowFields(props: FieldProps): ReactNode {
  const { draft, picks, change, bind } = props;
  const { table, columns, match, key } = picks;
  const fromFile = draft.source === 'file';
  const takesAll = draft.everyRow && !fromFile;
  return (
    <>
      {match && table && columns.length > 0 && <MatchFields {...props} match={match} />}
      {key && columns.length > 0 && (
        <ColumnChecks
          label="Tell the rows apart by"
          name="key"
          columns={columns}
          value={key}
          onChange={(ticked) => change({ key: ticked })}
        />
      )}
      <div className="stack tight">
        <label>
          {labels.where}
          {fromFile && ' (optional)'}
          <textarea
            className="code"
            rows={2}
            spellCheck={false}
            autoCapitalize="off"
            placeholder="status = 'open' and price > 10"
            disabled={takesAll}
            {...bind('where')}
          />
        </label>
        <ColumnButtons
          summary="Put a column into the filter"
          into="where"
          columns={takesAll ? [] : columns}
          spell={(column) => `"${column.replaceAll('"', '""')}" `}
          onChange={(where) => change({ where })}
        />
        {!fromFile && (
          <Check label="Every row" name="everyRow" value={takesAll} onChange={(everyRow) => change({ everyRow })} />
        )}
      </div>
    </>
  );
}

function MatchFields({ draft, picks: { table, columns }, match, change }: FieldProps & { match: Match[] }): ReactNode {
  const fields = table?.columns.map(({ name }) => name) ?? [];
  const free = (own?: string): string[] =>
    fields.filter((name) => name === own || !match.some(({ field }) => field === name));
  return (
    <div className="stack tight">
      {match.map(({ field, column }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line keeps the focus while its column changes
        <div key={index} className="entry">
          <Select
            label={index === 0 ? 'Find rows by' : 'And by'}
            name={`match.${index}.field`}
            placeholder="Pick a column"
            options={free(field)}
            value={field}
            onChange={(picked) =>
              change({ match: match.with(index, { field: picked, column: draft.match[index]?.column ?? '' }) })
            }
          />
          <Select
            label={`${field || 'It'} in the file`}
            name={`match.${index}.column`}
            placeholder="Pick a column"
            options={columns}
            value={column}
            onChange={(picked) => change({ match: match.with(index, { field, column: picked }) })}
          />
          {match.length > 1 && (
            <RemoveButton what={`${field} from the key`} onClick={() => change({ match: match.toSpliced(index, 1) })} />
          )}
        </div>
      ))}
      {free().length > 0 && (
        <button type="button" onClick={() => change({ match: [...match, { field: '', column: '' }] })}>
          Add a column to the key
        </button>
      )}
    </div>
  );
}
