import { distance } from 'fastest-levenshtein';
import { type Column, columnsLike } from '../column.js';
import { nameText, quoteText } from './text.js';
import { complaint, excerpt, type Token } from './tokens.js';

/** `mayBeValue` is set where the user may have meant text and left out its single quotes. */
export function resolveField(token: Token, columns: readonly Column[], mayBeValue: boolean): Column {
  const found = columnsLike(token.value, columns);
  if (found.length === 1 && found[0]) return found[0];
  const shown = excerpt(token.source);
  if (found.length > 1) throw complaint(token, `${shown} could be ${listOf(found, ' or ')}; spell it exactly`);
  const hint = mayBeValue ? `; for text, use single quotes: ${quoteText(excerpt(token.value))}` : '';
  const nearest = nearestColumns(token.value, columns);
  const offer = nearest.length > 0 ? `; the nearest fields are ${listOf(nearest, ', ')}` : '';
  throw complaint(token, `unknown field ${shown}${hint}${offer}`);
}

function listOf(columns: Column[], separator: string): string {
  return columns.map((column) => nameText(column.name)).join(separator);
}

function nearestColumns(name: string, columns: readonly Column[]): Column[] {
  const wanted = name.slice(0, 100).toLowerCase();
  return columns
    .map((column) => {
      const known = column.name.toLowerCase();
      return { column, edits: known.includes(wanted) ? 1 : distance(wanted, known) };
    })
    .sort((a, b) => a.edits - b.edits)
    .slice(0, 3)
    .map(({ column }) => column);
}
