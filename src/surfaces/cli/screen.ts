import type { Report } from '../../domain/report/report.js';

/** On a terminal, breaks prose between words, with a hanging indent. A pipe gets each line whole. */
export function wrapped(line: string, columns = process.stdout.columns): string[] {
  if (!columns) return [line];
  const indent = `${/^ */.exec(line)?.[0]}  `;
  const lines: string[] = [];
  let rest = line;
  while (rest.length > columns) {
    const space = rest.lastIndexOf(' ', columns);
    if (space <= indent.length) break;
    lines.push(rest.slice(0, space));
    rest = indent + rest.slice(space + 1);
  }
  return [...lines, rest];
}

const fewestItems = 3;
/** The title, the headline, the prompt and the blank lines between them. */
const frameRows = 7;
/** A blank line, a title and "and 5 more". */
const listFrameRows = 3;

/** How many items each list may show, so that the headline is still on the screen when the choices are. */
export function itemsThatFit({ facts, lists, choices }: Report, rows = process.stdout.rows): number {
  if (!rows) return Number.POSITIVE_INFINITY;
  const free = rows - frameRows - facts.flatMap((fact) => wrapped(`  ${fact}`)).length - choices.length;
  return Math.max(fewestItems, Math.floor(free / lists.length) - listFrameRows);
}
