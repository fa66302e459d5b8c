import { looseName } from '../../domain/column.js';
import { cellText, type FileRow, isFilled } from './cell.js';

const searchedRows = 50;

/** A row that may be the header, and how well it and the rows below it fit. */
export interface Candidate {
  row: FileRow;
  /** How many of the job's names it holds. */
  hits: number;
  /** The share of the rows below that have as many cells. */
  regularity: number;
  /** An earlier row that looks like the header of a table too, whose rows would be dropped as a title. */
  otherHeader?: number;
}

/** `names` are those that the job may mean as columns. A title has fewer of them than the header, and fewer cells. */
export async function findHeader(
  batches: AsyncIterable<FileRow[]>,
  names: readonly string[],
  given: number | undefined,
): Promise<Candidate | null> {
  const rows: FileRow[] = [];
  for await (const batch of batches) {
    for (const row of batch) if (row.number >= (given ?? 0) && (row.broken || widthOf(row) > 0)) rows.push(row);
    if (rows.length >= searchedRows) break;
  }
  const wanted = new Set(names.map(looseName));
  const namesIn = ({ cells }: FileRow): string[] => [
    ...new Set(cells.map((cell) => looseName(cellText(cell))).filter((name) => wanted.has(name))),
  ];
  const head = rows.slice(0, searchedRows);
  const candidates = head.map((row, index): Candidate => {
    const below = head.slice(index + 1);
    return {
      row,
      hits: namesIn(row).length,
      regularity: below.filter(({ cells }) => cells.length === row.cells.length).length / Math.max(1, below.length),
    };
  });
  if (given !== undefined) return candidates.find(({ row }) => row.number === given) ?? null;
  const hits = Math.max(...candidates.map((candidate) => candidate.hits));
  const best = candidates.filter((candidate) => candidate.hits === hits);
  const widest = Math.max(...best.map(({ row }) => widthOf(row)));
  const header = best.find(({ row }) => widthOf(row) > widest / 2);
  if (header) {
    const ofHeader = namesIn(header.row);
    const above = head.slice(0, Math.max(0, head.indexOf(header.row) - 1));
    const otherHeader = above.find((row) => namesIn(row).filter((name) => ofHeader.includes(name)).length >= 2);
    if (otherHeader) return { ...header, otherHeader: otherHeader.number };
  }
  // A row that cannot be parsed may have swallowed the header.
  const brokenRow = hits === 0 && !header?.regularity ? candidates.find(({ row }) => row.broken) : undefined;
  return brokenRow ?? header ?? null;
}

function widthOf({ cells }: FileRow): number {
  return cells.filter(isFilled).length;
}
