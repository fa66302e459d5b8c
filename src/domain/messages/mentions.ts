import type { Column } from '../column.js';
import { grammar } from './frames.js';

/** One way to read a sentence's object. It counts only if a selected row holds exactly that value. */
export interface Mention {
  value: string;
  /** Null where the sentence names no column. */
  column: Column | null;
}

const V = '(?<value>.+)';
/** A bare number is more likely a count, as in "skip 3 orders". */
const wordyV = '(?=\\S*\\p{L}|["\'‘“])(?<value>.+)';
/** "From 2024" may mean "since". */
const digitlessV = '(?<value>\\D+)';
const determiner = '(?:(?:all |any |every )(?:of )?)?(?:the |those )?';
const genericNouns = ['ones', 'rows', 'records', 'items', 'entries'];

/** Unquoted, these make a phrase more than one value. */
const connectives = /[,;&]|(?:^|\s)(?:and|or|but|not|no|nor|except|unless|if|only|without|than)(?:\s|$)/i;
/** Unquoted, these are grammar even where some column happens to hold them. */
const functionWords = grammar(
  'all|any|every|each|some|none|both|the|a|an|this|that|these|those|it|them|me|my|our|other|others|rest|remaining|' +
    'first|last|next|previous|same|more|few|many|most|one|two|three|everything|nothing|now|here|null|empty|blank',
);
const operators = /[=<>]|\sis\s+(?:not\s+)?null\b|\s(?:like|between)\s|\sin\s*\(/i;

/** Pattern source for these words, whether spaces, underscores or hyphens part them. */
export function wordsPattern(words: string): string {
  return words
    .trim()
    .split(/\s+|(?<=\p{L})[_-](?=\p{L})/u)
    .map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'))
    .join('(?:\\s+|[_-])');
}

function nounPattern(nouns: string[]): string {
  const plurals = [...genericNouns, ...nouns.map((noun) => noun.slice(noun.lastIndexOf('.') + 1))];
  const forms = plurals.flatMap((noun) => [noun, noun.replace(/ies$/i, 'y').replace(/s$/i, ''), `${noun}s`]);
  return `(?:${forms.filter(Boolean).map(wordsPattern).join('|')})`;
}

/** The condition in an object such as `orders where price > 5`, or null for one in plain words. */
export function conditionIn(object: string, nouns: string[]): string | null {
  if (!operators.test(object)) return null;
  const introduced = grammar(`(?:${determiner}${nounPattern(nouns)} )?(?:where|with|whose) ${V}`);
  return introduced.exec(object)?.groups?.value ?? object;
}

export function mentionsIn(object: string, columns: readonly Column[], nouns: string[]): Mention[] {
  const noun = nounPattern(nouns);
  const rows = `(?:${noun}|those|anything|everything)`;
  const readings = (column: Column | null, patterns: string[]): Mention[] =>
    patterns.flatMap((pattern) => {
      const phrase = grammar(`${determiner}${pattern}`).exec(object)?.groups?.value;
      const value = phrase === undefined ? null : valueIn(phrase.trim());
      return value === null ? [] : [{ value, column }];
    });
  const unnamed = readings(null, [
    `${wordyV} ${noun}`,
    `${wordyV}['’]s ${noun}`,
    `${rows} (?:that|which) (?:are|is|were|was|have been) ${wordyV}`,
    `${rows} (?:(?:that|which) (?:are|is) )?marked (?:as )?${wordyV}`,
    `${rows} (?:for|from|in|of) ${digitlessV}`,
    // The value alone.
    `(?!.*(?:^|\\s)${rows}(?:\\s|$))${wordyV}`,
  ]);
  const named = columns.flatMap((column) => {
    const name = wordsPattern(column.name);
    if (!new RegExp(name, 'iu').test(object)) return [];
    const having = `${rows} (?:with|where|whose|having|in|for|of|(?:that|which) have) (?:an? |the )?`;
    return readings(column, [
      `(?:${having})?${name}:? (?:is |of |equals |set to )?${V}`,
      `${rows} from (?:the )?${name} ${digitlessV}`,
      `${having}${wordyV} ${name}`,
      `${name} ${V} ${noun}`,
      `${wordyV} ${name} ${noun}`,
    ]);
  });
  return [...named, ...unnamed];
}

function valueIn(phrase: string): string | null {
  const quoted = /^(?:'([^']+)'|"([^"]+)"|‘([^’]+)’|“([^”]+)”)$/.exec(phrase);
  if (quoted) return phrase.slice(1, -1).trim() || null;
  return connectives.test(phrase) || functionWords.test(phrase) ? null : phrase;
}
