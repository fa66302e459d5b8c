import { type ReactNode, useState } from 'react';
import { FormDialog, Switcher } from '../parts/form.js';
import type { RecordShape } from '../server/types.js';
import { propose } from './pointing.js';
import { Value } from './values.js';

export type NewValue = RecordShape['newValues'][number];
type Form = 'value' | 'template' | 'null';

export function NewValues({ values, onEdit }: { values: NewValue[]; onEdit(value: NewValue): void }): ReactNode {
  if (values.length === 0) return null;
  return (
    <ul className="new-values row" aria-label="New values">
      {values.map((value) => (
        <li key={value.field}>
          <button type="button" onClick={() => onEdit(value)}>
            <span className="muted">New {value.field}</span>
            <span>{value.source === undefined ? 'from the statement' : <Value of={value.source} />}</span>
            <span className="action">Edit</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

function formOf(source: NewValue['source']): Form {
  if (source === null) return 'null';
  return /\{[{%]/.test(String(source)) ? 'template' : 'value';
}

/** A value stays what was typed, even with braces in it. Where the job had a number or a truth value, so does it. */
function sourceOf(form: Form, text: string, earlier: NewValue['source']): NewValue['source'] {
  if (form !== 'value') return form === 'null' ? null : text;
  if (typeof earlier === 'number' && Number.isFinite(Number(text)) && String(Number(text)) === text) {
    if (Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER) return Number(text);
  }
  if (typeof earlier === 'boolean' && /^(true|false)$/.test(text)) return text === 'true';
  return text.replace(/\{(?=[{%])/g, "{{ '{' }}");
}

export function EditDialog({
  runId,
  field,
  source,
  onClose,
}: NewValue & { runId: string; onClose(): void }): ReactNode {
  const [form, setForm] = useState(formOf(source));
  const [text, setText] = useState(String(source ?? ''));
  return (
    <FormDialog
      title={`Edit the new ${field}`}
      onClose={onClose}
      send={() => propose(runId, 'amend', { set: { [field]: sourceOf(form, text, source) } })}
    >
      <Switcher<Form>
        label="Kind of value"
        value={form}
        onChange={setForm}
        options={[
          ['value', 'A value'],
          ['template', 'A template'],
          ['null', 'No value (null)'],
        ]}
      />
      {form !== 'null' && (
        <label>
          {form === 'value' ? 'New value' : 'Template, such as {{ price | times: 1.1 }}'}
          <textarea rows={2} value={text} onChange={({ target }) => setText(target.value)} />
        </label>
      )}
      <p className="muted">This is for every item of the run, also those that are done.</p>
      <button type="submit" className="primary">
        Preview the change
      </button>
    </FormDialog>
  );
}
