import { distance } from 'fastest-levenshtein';

/** The known names that `name` may be a typo for, nearest first. */
export function nearNames(name: string, known: readonly string[]): string[] {
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[\s_-]/g, '')
      .slice(0, 64);
  const allowed = name.length < 3 ? 0 : name.length < 6 ? 1 : 2;
  return known
    .map((candidate) => ({ candidate, typos: typosBetween(plain(name), plain(candidate)) }))
    .filter(({ typos }) => typos <= allowed)
    .sort((a, b) => a.typos - b.typos)
    .map(({ candidate }) => candidate);
}

/** Levenshtein's distance counts two swapped letters as two edits, but for a typist they are one. */
function typosBetween(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join() === [...b].sort().join() ? 1 : edits;
}
