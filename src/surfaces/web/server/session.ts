import { useSyncExternalStore } from 'react';

const key = 'holdpoint.token';
const listeners = new Set<() => void>();
let complaint: string | null = null;

export function currentToken(): string | null {
  return localStorage.getItem(key);
}

/** Null signs out, in every tab. `because` is shown on the sign-in form. */
export function setToken(token: string | null, because: string | null = null): void {
  if (token === null) localStorage.removeItem(key);
  else localStorage.setItem(key, token);
  complaint = because;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener('storage', listener);
  return () => {
    listeners.delete(listener);
    removeEventListener('storage', listener);
  };
}

export function useSession(): { token: string | null; complaint: string | null } {
  return {
    token: useSyncExternalStore(subscribe, currentToken),
    complaint: useSyncExternalStore(subscribe, () => complaint),
  };
}

/** Trades the code in a sign-in link for the token. A spent link leaves a signed-in browser as it is. */
export async function redeemLink(): Promise<void> {
  const [route = '', code] = location.hash.split('?code=');
  if (code === undefined) return;
  history.replaceState(null, '', route);
  try {
    const response = await fetch('sign-in', { method: 'POST', body: JSON.stringify({ code }) });
    const { token, detail } = await response.json();
    setToken(response.ok ? token : currentToken(), detail);
  } catch {
    setToken(currentToken(), 'The server did not answer.');
  }
}
