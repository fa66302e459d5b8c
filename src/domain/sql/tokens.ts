// A lexer of our own, because the database must get the user's very text for each expression. libpg-query reads only
// PostgreSQL, node-sql-parser prints expressions anew and refuses those it does not know, and sql-parser-cst is GPL.
import { badInput, type HoldpointError } from '../errors.js';
import type { Syntax } from './queries.js';

export interface Token {
  /** A `word` is a keyword or a bare name, and a `name` is quoted. */
  kind: 'word' | 'name' | 'literal' | 'parameter' | 'symbol';
  text: string;
  start: number;
  /** Where the token before it ends. */
  gapStart: number;
  /** How many brackets are open around it. A bracket itself counts as outside. */
  depth: number;
}

type Rule = [Token['kind'] | 'space' | 'unclosed' | 'placeholder', RegExp];

const word: Rule = ['word', /[a-z_\u0080-\uffff][\w$\u0080-\uffff]*/iy];
const parameter: Rule = ['parameter', /(?<![\w:)\]]):[\p{L}_][\p{L}\p{N}_]*/uy];
const numeral: Rule = ['literal', /\d\w*(\.\d*)?/y];
const text: Rule = ['literal', /'[^']*(''[^']*)*'/y];
const doubleQuoted: Rule = ['name', /"[^"]*(""[^"]*)*"/y];
const backticked: Rule = ['name', /`[^`]*(``[^`]*)*`/y];
const symbol: Rule = ['symbol', /./sy];

/** The first rule that matches wins. */
const rules: Record<Syntax, Rule[]> = {
  postgres: [
    ['space', /[ \t\n\r\f\v]+|--[^\n\r]*/y],
    ['literal', /e'[^'\\]*((\\.|''|'\s*\n\s*')[^'\\]*)*'/isy],
    ['literal', /(\$([a-zA-Z_\u0080-\uffff][\w\u0080-\uffff]*)?\$).*?\1/sy],
    ['placeholder', /\$\d+/y],
    text,
    doubleQuoted,
    ['unclosed', /e?'|"|\$\w*\$|\/\*/iy],
    word,
    parameter,
    numeral,
    symbol,
  ],
  sqlite: [
    ['space', /[ \t\n\r\f]+|--[^\n]*|\/\*.*?\*\//sy],
    text,
    doubleQuoted,
    backticked,
    ['name', /\[[^\]]*\]/y],
    ['unclosed', /['"`[]|\/\*/y],
    ['placeholder', /\?\d*|[@$]\w+|:\d+/y],
    word,
    parameter,
    numeral,
    symbol,
  ],
  mysql: [
    ['space', /[ \t\n\r\f\v]+|(#|--(?=\s|$))[^\n]*|\/\*(?!M?!).*?\*\//sy],
    ['literal', /'[^'\\]*((\\.|'')[^'\\]*)*'|"[^"\\]*((\\.|"")[^"\\]*)*"|@@[\w.]+/sy],
    backticked,
    ['placeholder', /\?|@[\w$.]*|\/\*M?!/y],
    ['unclosed', /['"`]|\/\*/y],
    word,
    ['word', /(?!0[xb]|\d+e[\d+-])\d+[a-z_$][\w$]*/iy],
    parameter,
    numeral,
    symbol,
  ],
};

const closers: Record<string, string> = { '(': ')', '[': ']' };

/** Splits SQL into tokens, without its comments. Its quotes and brackets must all be closed. */
export function tokenize(source: string, syntax: Syntax): Token[] {
  const tokens: Token[] = [];
  const open: Token[] = [];
  if (source.includes('\0')) throw faultAt(source, source.indexOf('\0'), 'SQL cannot hold a NUL character');
  for (let [start, gapStart] = [source.startsWith('\ufeff') ? 1 : 0, 0]; start < source.length; ) {
    const [kind, text] = next(source, start, syntax);
    if (kind === 'unclosed') throw faultAt(source, start, `This ${text} is never closed`);
    if (kind === 'placeholder') throw faultAt(source, start, whyNoPlaceholder(text));
    if (kind !== 'space') {
      if ((text === ')' || text === ']') && closers[open.pop()?.text ?? ''] !== text) {
        throw faultAt(source, start, `This ${text} closes no bracket`);
      }
      const token = { kind, text, start, gapStart, depth: open.length };
      if (text === '(' || text === '[') open.push(token);
      tokens.push(token);
      gapStart = start + text.length;
    }
    start += text.length;
  }
  if (open[0]) throw faultAt(source, open[0].start, `This ${open[0].text} is never closed`);
  return tokens;
}

/** The names that are parameters in some database's reading. If none can read the text, all that may be. */
export function parametersIn(source: string): string[] {
  const readings = (Object.keys(rules) as Syntax[]).flatMap((syntax) => {
    try {
      return [tokenize(source, syntax).flatMap(({ kind, text }) => (kind === 'parameter' ? text : []))];
    } catch {
      return [];
    }
  });
  const found = readings.length > 0 ? readings.flat() : (source.match(new RegExp(parameter[1], 'gu')) ?? []);
  return found.map((text) => text.slice(1));
}

function whyNoPlaceholder(text: string): string {
  if (text.startsWith('/')) return 'A comment that the server would run is refused';
  return `${text} is refused. Write a parameter as :name`;
}

function next(source: string, start: number, syntax: Syntax): [Rule[0], string] {
  const comment = syntax === 'postgres' && source.startsWith('/*', start) ? nestedComment(source, start) : null;
  if (comment) return ['space', comment];
  for (const [kind, pattern] of rules[syntax]) {
    pattern.lastIndex = start;
    const match = pattern.exec(source);
    if (match) return [kind, match[0]];
  }
  throw new Error('The last rule takes any character.');
}

function nestedComment(source: string, start: number): string | null {
  let depth = 0;
  for (const { 0: mark, index } of source.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1;
    if (depth === 0) return source.slice(start, start + index + 2);
  }
  return null;
}

/** Whether the token is one of these keywords, given in lower case, or symbols. */
export function is(token: Token | undefined, ...texts: string[]): boolean {
  return (token?.kind === 'word' || token?.kind === 'symbol') && texts.includes(token.text.toLowerCase());
}

export function isName(token: Token | undefined): token is Token & { kind: 'word' | 'name' } {
  return token?.kind === 'word' || token?.kind === 'name';
}

/** The name that a token stands for. Only PostgreSQL folds a bare one. */
export function nameOf({ kind, text }: Token, syntax: Syntax): string {
  if (kind !== 'name') return syntax === 'postgres' ? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : text;
  const quote = text.slice(-1);
  return text.slice(1, -1).replaceAll(quote + quote, quote);
}

export function faultAt(source: string, offset: number, message: string): HoldpointError {
  const before = source.slice(0, offset).split('\n');
  const place = `line ${before.length}, column ${[...(before.at(-1) ?? '')].length + 1}`;
  const [line = ''] = source.slice(offset, offset + 200).split(/\r?\n/);
  const near = line.length > 40 ? `${line.slice(0, 40)}…` : line;
  return badInput(`${message.replace(/\.$/, '')} (${place}${near && `, at: ${near}`}).`);
}
