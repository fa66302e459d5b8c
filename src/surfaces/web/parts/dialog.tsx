import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { useAction } from '../server/queries.js';
import { type Fields, Form } from './form.js';
import { Failure } from './states.js';

interface Props {
  title: string;
  onClose(): void;
  children: ReactNode;
}

export function Dialog({ title, onClose, children }: Props): ReactNode {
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
}: Props & { send(fields: Fields): Promise<unknown> }): ReactNode {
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
