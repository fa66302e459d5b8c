import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { useAction } from '../server/queries.js';
import { Failure } from './states.js';

export type Fields = Record<string, string | undefined>;

interface FormProps {
  className?: string;
  /** Gets the named fields, and the name and value of the button that was pressed. */
  onSubmit(fields: Fields): void;
  children: ReactNode;
}

export function Form({ className = 'stack', onSubmit, children }: FormProps): ReactNode {
  return (
    <form
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(Object.fromEntries(new FormData(event.currentTarget, event.nativeEvent.submitter)) as Fields);
      }}
    >
      {children}
    </form>
  );
}

interface DialogProps {
  title: string;
  onClose(): void;
  children: ReactNode;
}

export function Dialog({ title, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>('input, textarea')?.focus();
    // Closing it gives the focus back.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <div className="stack">
        <div className="heading">
          <h2 id={heading}>{title}</h2>
          <button type="button" className="quiet" onClick={onClose}>
            Close
          </button>
        </div>
        {children}
      </div>
    </dialog>
  );
}

/** After a refusal it stays open, with what was typed. */
export function FormDialog({
  send,
  children,
  ...props
}: DialogProps & { send(fields: Fields): Promise<unknown> }): ReactNode {
  const action = useAction();
  return (
    <Dialog {...props}>
      <Form onSubmit={(fields) => action.mutate(() => send(fields), { onSuccess: props.onClose })}>
        <fieldset className="stack" disabled={action.isPending}>
          {children}
        </fieldset>
        <Failure error={action.error} />
      </Form>
    </Dialog>
  );
}

interface SwitcherProps<Key> {
  label: string;
  options: [Key, ReactNode][];
  value: Key;
  onChange(value: Key): void;
}

export function Switcher<Key extends string>({ label, options, value, onChange }: SwitcherProps<Key>): ReactNode {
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
