import type { ReactNode } from 'react';

const day = { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit' } as const;
const toMinutes = new Intl.DateTimeFormat(undefined, day);
const toSeconds = new Intl.DateTimeFormat(undefined, { ...day, second: '2-digit' });

export function Time({ at, exact = false }: { at: string; exact?: boolean }): ReactNode {
  return (
    <time className="muted" dateTime={at} title={at}>
      {(exact ? toSeconds : toMinutes).format(new Date(at))}
    </time>
  );
}
