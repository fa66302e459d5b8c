// A link stays in a terminal's log and a browser's history, so it carries no token, only a code that is soon worthless.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { type NamedToken, soleTokenName } from '../../config/api.js';
import { ApiError } from './problem.js';

const validForMs = 60 * 60 * 1000;

function signed(claim: string, token: string): string {
  return `${claim}.${createHmac('sha256', token).update(`sign-in ${claim}`).digest('base64url').slice(0, 24)}`;
}

export function signInCode(token: string, now = Date.now()): string {
  return signed(`${(now + validForMs).toString(36)}.${randomBytes(6).toString('base64url')}`, token);
}

/** The actor's own token, or the one that is nobody's. A link never signs in as another person. */
export function tokenFor(actor: string, tokens: readonly NamedToken[]): string | undefined {
  const named = (wanted: string) => tokens.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  return (named(actor) ?? named(soleTokenName))?.token;
}

export class SignInCodes {
  private readonly spent = new Set<string>();

  /** Gives the token that the code was made from, once. */
  redeem(code: string, tokens: readonly NamedToken[]): string {
    const [expiry = '', nonce] = code.split('.');
    const given = Buffer.from(code);
    const found = tokens.find(({ token }) => {
      const expected = Buffer.from(signed(`${expiry}.${nonce}`, token));
      return expected.length === given.length && timingSafeEqual(expected, given);
    });
    if (!found || this.spent.has(code) || Number.parseInt(expiry, 36) < Date.now()) {
      throw new ApiError('unauthorized', 'That link is used up or too old. `holdpoint page` prints a new one.');
    }
    this.spent.add(code);
    return found.token;
  }
}
