import Big from 'big.js';
import { type Token, Tokens } from '../condition/tokens.js';
import { isBadInput } from '../errors.js';

/** The text with some of its tokens replaced. From where it stops being a condition, as at a template, it stays. */
export function rewritten(text: string, replace: (token: Token) => string | undefined): string {
  const tokens = new Tokens(text);
  let [result, done] = ['', 0];
  try {
    for (let token = tokens.next(); token.type !== 'end'; token = tokens.next()) {
      result += text.slice(done, token.position) + (replace(token) ?? token.source);
      done = token.position + token.source.length;
    }
  } catch (error) {
    if (!isBadInput(error)) throw error;
  }
  return result + text.slice(done);
}

/** To much of the world, 1.500 is fifteen hundred. */
function mayBeThousands({ type, value }: Token): boolean {
  return type === 'number' && /^-?[1-9]\d{0,2}\.\d{3}$/.test(value);
}

export function withThousands(text: string): string {
  return rewritten(text, (token) => (mayBeThousands(token) ? token.value.replace('.', '') : undefined));
}

/** Writes 1.500 as 1.5 and 1.125 as 1.1250, which can be read in only one way. */
export function withPlainNumbers(text: string): string {
  return rewritten(text, (token) => {
    if (!mayBeThousands(token)) return undefined;
    return token.value.endsWith('0') ? new Big(token.value).toFixed() : `${token.value}0`;
  });
}
