import type { ReactNode } from 'react';

export type Fields = Record<string, string | undefined>;

interface Props {
  className?: string;
  /** Gets the named fields, and the name and value of the button that was pressed. */
  onSubmit(fields: Fields): void;
  children: ReactNode;
}

export function Form({ className = 'stack', onSubmit, children }: Props): ReactNode {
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
