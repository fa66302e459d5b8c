import type { ReactNode } from 'react';
import icon from './icon.svg';
import { Form } from './parts/form.js';
import { useTitle } from './route.js';
import { setToken } from './server/session.js';

export function SignIn({ complaint }: { complaint: string | null }): ReactNode {
  useTitle('Sign in');
  return (
    <main className="sign-in">
      <Form className="card stack" onSubmit={({ token = '' }) => setToken(token.trim())}>
        <img src={icon} alt="" width={36} height={36} />
        <h1>Sign in to Holdpoint</h1>
        <p className="muted">
          Open the link that <code>holdpoint up</code> prints, or give your API token. This browser remembers it.
        </p>
        {complaint && (
          <p className="note bad" role="alert">
            {complaint}
          </p>
        )}
        <label>
          Token
          <input name="token" type="password" required pattern="\s*[!-~]+\s*" autoComplete="current-password" />
        </label>
        <button type="submit" className="primary">
          Sign in
        </button>
      </Form>
    </main>
  );
}
