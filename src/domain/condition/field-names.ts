import { distance } from 'fastest-levenshtein';
import { type Column, columnsLike } from '../column.js';
import { mayHoldJson, pathInto, type Step } from '../json-path/path.js';
import { nameText, quoteText } from './text.js';
import { complaint, excerpt, type Token } from './tokens.js';

/**
 * A column, or a path into one if no column has that very name.
 * `mayBeValue` is set where the user may have meant text and left out its single quotes.
 */
export function resolveField(
  token: Token,
  columns: readonly Column[],
  mayBeValue: boolean,
): { column: Column; steps: Step[] } {
  const found = columnsLike(token.value, columns);
  if (found.length === 1 && found[0]) return { column: found[0], steps: [] };
  const shown = excerpt(token.source);
  if (found.length > 1) throw complaint(token, `${shown} could be ${listOf(found, ' or ')}; spell it exactly`);
  const path = token.dotted && pathInto(token.dotted, columns);
  if (path && mayHoldJson(path.column)) return path;
  if (path) throw complaint(token, `unknown field ${shown}; ${nameText(path.column.name)} holds no JSON`);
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
