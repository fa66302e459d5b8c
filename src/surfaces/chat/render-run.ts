import type { Progress, RunView } from '../../client.js';
import { isStraightforward, progressInWords } from '../../domain/report/progress.js';
import { type ItemList, present } from '../../domain/report/report.js';
import type { Status } from '../../domain/run/status.js';
import { duration, number, shorten } from '../../domain/words.js';
import { describeItem } from '../present/items.js';
import type { Draft } from './layout.js';

export const itemsOnCard = 5;

export function runHeading({ id, title }: Pick<Status, 'id' | 'title'>): string {
  return title === id ? `Run ${id}` : `${shorten(title, 80)} (run ${id})`;
}

export function runOpening(status: Status): Draft {
  const notice =
    status.policy === 'confirm_then_run'
      ? 'This run cannot be stopped once it is approved, and it cannot be undone. Until then, writing here pauses it.'
      : 'Writing here pauses this run, and you can then correct it.';
  return { heading: runHeading(status), head: [notice, 'The word "status" only looks.'] };
}

export function inWords(state: string): string {
  return state.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase());
}

export function progressLine(status: Status & Partial<Progress>): string {
  const { state, counts, timeLeftMs, noWorker } = status;
  const said = ['done', 'pending', 'started', ...(isStraightforward(status) ? [] : ['undone'])];
  const rest = Object.entries(counts).filter(([name, count]) => count > 0 && !said.includes(name));
  const parts = [progressInWords(status), ...rest.map(([name, count]) => `${number(count)} ${name}`)];
  if (noWorker) return `No worker answers: ${parts.join(', ')}. ${noWorker.message}`;
  return `${inWords(state)}: ${parts.join(', ')}.${timeLeftMs ? ` About ${duration(timeLeftMs)} to go.` : ''}`;
}

export function runCard(view: RunView): Draft {
  const { headline, facts, lists } = view.report;
  return { heading: runHeading(view), head: [headline, ...facts], body: lists.flatMap(listLines) };
}

export function listLines({ title, total, first }: ItemList): string[] {
  const shown = first.slice(0, itemsOnCard);
  return [
    '',
    `${title} (${number(total)})`,
    ...shown.map((item) => shorten(`• ${item.key}  ${describeItem(item)}`, 400)),
    ...present(total > shown.length && `• and ${number(total - shown.length)} more`),
  ];
}
