import Parser from 'stream-json/Parser.js';
import { maxRowLength, rowTooLarge } from './cell.js';

export interface Token {
  name: string;
  value?: string | boolean | null;
  /** How many objects and lists are open around it. */
  depth: number;
}

/** A part of one line, with the tokens that it completes. Each `{` starts a span, and each `}` or `]` ends one. */
export interface Span {
  text: string;
  line: number;
  tokens: Token[];
  /** Why nothing after this can be read. */
  fault?: string;
}

/** stream-json reports no positions, so it is given one span at a time. */
class SpanParser extends Parser {
  private span: Span = { text: '', line: 1, tokens: [] };
  /** The spans since the last one that had a token, which an error may be about. */
  private recent: Span[] = [];
  private recentLength = 0;
  private depth = 0;
  private afterBracket = false;

  /** The parser hands each token to this, during `write`. */
  override push(token: Omit<Token, 'depth'> | null): boolean {
    if (token === null) return false;
    this.afterBracket = token.name.startsWith('end');
    if (this.afterBracket) this.depth -= 1;
    this.span.tokens.push({ name: token.name, value: token.value, depth: this.depth });
    if (token.name.startsWith('start')) this.depth += 1;
    return true;
  }

  /** Null ends the input. */
  parse(text: string | null): Span {
    const line = this.span.line + (this.span.text.endsWith('\n') ? 1 : 0);
    const span: Span = { text: text ?? '', line, tokens: [] };
    this.span = span;
    if (text === null) this.end();
    else this.write(this.afterBracket ? this.withComma(text) : text);
    if (span.tokens.length > 0) [this.recent, this.recentLength] = [[], 0];
    this.recent.push(span);
    this.recentLength += span.text.length;
    if (this.errored) span.fault = this.explain(this.errored);
    else if (this.recentLength > maxRowLength) span.fault = rowTooLarge;
    return span;
  }

  /** A comma too many or too few after a record or list leaves no doubt, but the parser would refuse it. */
  private withComma(text: string): string {
    const rest = text.replace(/^[\s,]+/, '');
    if (rest === '') return rest;
    this.afterBracket = false;
    return this.depth > 0 && !/^[}\]]/.test(rest) ? `,${rest}` : rest;
  }

  private explain({ message }: Error): string {
    const comment = this.recent.find(({ text }) => /^[\s,[]*[/#]/.test(text));
    if (comment) return `line ${comment.line} has a comment, and JSON allows none`;
    const line = this.recent[0]?.line;
    const cause = message.replace('Parser cannot parse input: ', '');
    if (cause === 'escaped characters') return `a quote on line ${line} is not closed, or holds a tab or a lone \\`;
    if (this.writableEnded && cause !== 'expected a value') return 'the file ends in the middle; it may be cut off';
    return `it is not valid JSON (${cause} near line ${line})`;
  }
}

/** Ends with the first span that has a fault. */
export async function* jsonSpans(text: AsyncIterable<string>): AsyncGenerator<Span[]> {
  // An error is reported as the fault of a span.
  const parser = new SpanParser({ jsonStreaming: true, streamValues: false }).on('error', () => {});
  for await (const piece of text) {
    const spans: Span[] = [];
    for (const part of piece.match(/\{?[^{}\]\n]*[}\]\n]?/g) ?? []) {
      spans.push(parser.parse(part));
      if (spans.at(-1)?.fault) return yield spans;
    }
    yield spans;
  }
  yield [parser.parse(null)];
}
