import type { ReactNode } from 'react';
import type { DraftProps } from './draft.js';
import type { Option, Picks } from './picks.js';

export interface FieldProps extends DraftProps {
  picks: Picks;
}

interface ControlProps<Value> {
  label: string;
  name: string;
  value: Value;
  onChange(value: Value): void;
}

interface SelectProps extends ControlProps<string> {
  /** Stands for the empty value. */
  placeholder?: string;
  options: (string | Option)[];
}

export function Select({ label, placeholder, options, onChange, ...control }: SelectProps): ReactNode {
  return (
    <label>
      {label}
      <select {...control} onChange={({ target }) => onChange(target.value)}>
        {placeholder && <option value="">{placeholder}</option>}
        {options.map((option) => {
          const [value, text] = typeof option === 'string' ? [option, option] : option;
          return (
            <option key={value} value={value}>
              {text}
            </option>
          );
        })}
      </select>
    </label>
  );
}

export function Check({ label, name, value, onChange }: ControlProps<boolean>): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" name={name} checked={value} onChange={({ target }) => onChange(target.checked)} />
      {label}
    </label>
  );
}

export function ColumnChecks(props: ControlProps<string[]> & { columns: string[] }): ReactNode {
  const { label, name, value, columns, onChange } = props;
  return (
    <fieldset>
      <legend>{label}</legend>
      <div className="row columns">
        {columns.map((column) => (
          <Check
            key={column}
            label={column}
            name={name}
            value={value.includes(column)}
            onChange={(isOn) => onChange(columns.filter((one) => (one === column ? isOn : value.includes(one))))}
          />
        ))}
      </div>
    </fieldset>
  );
}

interface ColumnButtonsProps {
  summary: string;
  /** The name of the control that is written to. */
  into: string;
  columns: string[];
  spell(column: string): string;
  onChange(value: string): void;
}

/** Each button writes a column's name at the cursor, so that nobody has to know how to quote it. */
export function ColumnButtons({ summary, into, columns, spell, onChange }: ColumnButtonsProps): ReactNode {
  const write = (column: string): void => {
    const box = showControl(into) as HTMLTextAreaElement;
    box.setRangeText(spell(column), box.selectionStart, box.selectionEnd, 'end');
    onChange(box.value);
  };
  if (columns.length === 0) return null;
  return (
    <details>
      <summary>{summary}</summary>
      <div className="switcher columns">
        {columns.map((column) => (
          <button key={column} type="button" onClick={() => write(column)}>
            {column}
          </button>
        ))}
      </div>
    </details>
  );
}

export function RemoveButton({ what, onClick }: { what: string; onClick(): void }): ReactNode {
  return (
    <button type="button" className="quiet" aria-label={`Remove ${what}`} onClick={onClick}>
      Remove
    </button>
  );
}

/** Brings the control with this name into view, and gives it the focus. */
export function showControl(name: string): HTMLElement | undefined {
  const [control] = document.getElementsByName(name);
  control?.closest('details')?.setAttribute('open', '');
  control?.focus({ preventScroll: true });
  control?.scrollIntoView({ block: 'center' });
  return control;
}
