import type { ReactNode } from 'react';

interface Props<Key> {
  label: string;
  options: [Key, ReactNode][];
  value: Key;
  onChange(value: Key): void;
}

export function Switcher<Key extends string>({ label, options, value, onChange }: Props<Key>): ReactNode {
  return (
    <fieldset className="switcher" aria-label={label}>
      {options.map(([key, name]) => (
        <button key={key} type="button" aria-pressed={key === value} onClick={() => onChange(key)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}
