import { type ReactNode, useState } from 'react';
import { inWords } from '../../../domain/report/progress.js';
import { Switcher } from '../parts/form.js';
import { Check, ColumnButtons, type FieldProps, RemoveButton, Select } from './controls.js';
import type { Assignment, Draft } from './draft.js';
import { blankAssignment, namesake, type Option, templateFor } from './picks.js';

const onConflicts: Option[] = [
  ['fail', 'Count it as failed'],
  ['skip', 'Skip it'],
  ['update', 'Update the row that exists'],
];

/** Each mail connection is an action of its own. */
export function ActionSwitcher({ draft, change, mailers }: FieldProps & { mailers: string[] }): ReactNode {
  return (
    <Switcher
      label="Action"
      value={draft.action === 'send' ? `send.${draft.mailer}` : draft.action}
      onChange={(chosen) => {
        const [action, mailer = ''] = chosen.split('.');
        change({ action: action as Draft['action'], mailer });
      }}
      options={[
        ['update', 'Change rows'],
        ['delete', 'Delete rows'],
        ['insert', 'Insert rows'],
        ...mailers.map((name): Option => [`send.${name}`, `Send mail through ${name}`]),
      ]}
    />
  );
}

export function ActionFields(props: FieldProps & { tables: Option[] }): ReactNode {
  const { draft, change, tables } = props;
  switch (draft.action) {
    case 'update':
      return <Assignments {...props} verb="Change" />;
    case 'send':
      return <MailFields {...props} />;
    case 'delete':
      return (
        <Check
          label="Also delete the rows that refer to them"
          name="cascade"
          value={draft.cascade}
          onChange={(cascade) => change({ cascade })}
        />
      );
    case 'insert':
      return (
        <>
          {draft.source === 'table' && (
            <Select
              label="Insert into"
              name="into"
              placeholder="Pick a table"
              options={tables}
              value={draft.into}
              onChange={(into) => change({ into })}
            />
          )}
          <Assignments {...props} verb="Fill" />
          <Select
            label="If a row with that key exists"
            name="onConflict"
            options={onConflicts}
            value={draft.onConflict}
            onChange={(onConflict) => change({ onConflict })}
          />
        </>
      );
  }
}

function MailFields({ picks, change, bind }: FieldProps): ReactNode {
  const parts = ['to', 'subject', 'body'] as const;
  const [focused, setFocused] = useState<(typeof parts)[number]>('to');
  const label = (part: typeof focused): string => (part === 'body' ? 'Text' : inWords(part));
  return (
    <div className="stack tight">
      {parts.map((part) => {
        const Control = part === 'body' ? 'textarea' : 'input';
        return (
          // biome-ignore lint/a11y/noLabelWithoutControl: it holds one
          <label key={part}>
            {label(part)}
            <Control {...bind(part)} onFocus={() => setFocused(part)} />
          </label>
        );
      })}
      <ColumnButtons
        summary={`Put a column into “${label(focused)}”`}
        into={focused}
        columns={picks.columns}
        spell={templateFor}
        onChange={(value) => change({ [focused]: value })}
      />
    </div>
  );
}

/** A line's list only says which column the line is about. Nothing but a button adds a line. */
function Assignments({ draft, picks, change, verb }: FieldProps & { verb: string }): ReactNode {
  const { set, settable, columns, match } = picks;
  // A default is not stored, so that it follows the column.
  const lines = set.map(({ drafted }) => drafted);
  const edit = (index: number, part: Partial<Assignment>): void =>
    change({ set: lines.map((line, at) => (at === index ? { ...line, ...part } : line)) });
  const free = (own?: string): string[] =>
    settable.filter((name) => name === own || !set.some(({ field }) => field === name));
  const add = (fields: string[]): void =>
    change({ set: [...lines.filter(({ field }) => field), ...fields.map((field) => ({ ...blankAssignment, field }))] });
  const copies = draft.source === 'file' || draft.action === 'insert';
  const alike = free().filter(
    (name) => copies && namesake(name, columns) && !match?.some(({ field }) => field === name),
  );
  return (
    <div className="stack tight">
      {set.map(({ field, from, typed, choices }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line keeps the focus while its column changes
        <div key={index} className="entry">
          <Select
            label={index === 0 ? `${verb} a column` : 'And'}
            name={`set.${index}.field`}
            placeholder="Pick a column"
            options={free(field)}
            value={field}
            // That one column may be blanked says nothing of the next.
            onChange={(picked) => edit(index, { field: picked, from: '' })}
          />
          {field && (
            <Select
              label={`Value of ${field}`}
              name={`set.${index}.from`}
              placeholder={from ? undefined : 'Pick its source'}
              options={choices}
              value={from}
              onChange={(picked) => edit(index, { from: picked })}
            />
          )}
          {set.length > 1 && <RemoveButton what={field} onClick={() => change({ set: lines.toSpliced(index, 1) })} />}
          {field && from === 'typed' && (
            <label className="typed">
              New {field}
              <input
                name={`set.${index}.typed`}
                placeholder="A value, or a template with {{ column }}"
                value={typed}
                onChange={({ target }) => edit(index, { typed: target.value })}
              />
            </label>
          )}
        </div>
      ))}
      <div className="row">
        {free().length > 0 && set.every(({ field }) => field) && (
          <button type="button" onClick={() => add([''])}>
            {verb} another column
          </button>
        )}
        {alike.length > 1 && (
          <button type="button" onClick={() => add(alike)}>
            {verb} the {alike.length} columns with matching names
          </button>
        )}
      </div>
    </div>
  );
}
