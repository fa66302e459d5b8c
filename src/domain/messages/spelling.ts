import { distance } from 'fastest-levenshtein';

/** A place in a text. */
export interface Span {
  start: number;
  end: number;
}

export interface Word extends Span {
  /** Folded. */
  text: string;
}

const unspaced = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}';
const wordPattern = new RegExp(`[${unspaced}]|\\d+|(?:(?![${unspaced}])[\\p{L}\\p{M}])+`, 'gu');
/** Starts with the letters that Unicode does not take apart, and remembers the others. */
const plainLetters = new Map(Object.entries({ ß: 'ss', ı: 'i', ø: 'o', ł: 'l', đ: 'd', æ: 'a', œ: 'o', ς: 'σ' }));

/** The same for "München", "MUNCHEN" and "muenchen", and for "Diyarbakır" and "DİYARBAKIR". */
export function fold(text: string): string {
  const lower = text.toLowerCase();
  let [folded, from] = ['', 0];
  // A loop, since this runs for each value of a selection and `replace` takes several times as long.
  for (let at = 0; at < lower.length; at++) {
    const letter = lower.charAt(at);
    const isUmlautE = plain(letter) === 'e' && at > 0 && 'aou'.includes(plain(lower.charAt(at - 1)) || ' ');
    if (letter <= '~' && !isUmlautE) continue;
    folded += lower.slice(from, at) + (isUmlautE ? '' : plain(letter));
    from = at + 1;
  }
  return folded + lower.slice(from);
}

function plain(letter: string): string {
  if (letter <= '~') return letter;
  const known =
    plainLetters.get(letter) ??
    letter
      .normalize('NFKD')
      .replace(/[\u0300-\u036f]/g, '')
      .toLowerCase();
  plainLetters.set(letter, known);
  return known;
}

/** Runs of letters, and runs of digits. In a script without spaces, each character is a word. */
export function wordsIn(text: string): Word[] {
  const words: Word[] = [];
  for (let found = wordPattern.exec(text); found; found = wordPattern.exec(text)) {
    words.push({ text: fold(found[0]), start: found.index, end: wordPattern.lastIndex });
  }
  return words;
}

export function overlap(a: Span, b: Span): boolean {
  return a.start < b.end && b.start < a.end;
}

export function isDigits(word: string): boolean {
  return word >= '0' && word < ':';
}

/** From 0 to 1, how likely the folded word `said` is a form of `known`: with another ending, a prefix or a typo. */
export function likeness(said: string, known: string): number {
  if (said === known) return 1;
  if (said.length < 4 || known.length < 3 || isDigits(said) || isDigits(known)) return 0;
  let shared = 0;
  while (shared < known.length && said[shared] === known[shared]) shared += 1;
  const [lost, added] = [known.length - shared, said.length - shared];
  if (lost === 0 && added <= (shared > 3 ? 9 : 3)) return shared > 3 ? 0.92 : 0.72;
  if (known.length < 4) return 0;
  if (shared >= 4 && lost <= 2 && added <= 6) return 0.86;
  if (isTypo(said, known)) return known.length > 4 ? 0.82 : 0.66;
  const stems = known.length >= 5 ? [-1, 0, 1].map((more) => said.slice(0, known.length + more)) : [];
  if (stems.some((stem) => stem.length >= 5 && isTypo(stem, known))) return 0.74;
  if (shared >= 5 && lost <= shared) return 0.72;
  return said.includes(known) || known.endsWith(said) ? 0.6 : 0;
}

function isTypo(said: string, known: string): boolean {
  if (Math.abs(said.length - known.length) > 2) return false;
  const edits = distance(said, known);
  // Two swapped letters count as two edits.
  return edits <= 1 || (edits === 2 && (known.length >= 8 || lettersOf(said) === lettersOf(known)));
}

function lettersOf(word: string): string {
  return [...word].sort().join('');
}
