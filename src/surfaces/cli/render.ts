import type { JournalLine, RunView } from '../../client.js';
import { type ItemList, present } from '../../domain/report/report.js';
import { isUndoable } from '../../domain/report/views.js';
import type { ReadyCommand } from '../../domain/run/command.js';
import { activeStates } from '../../domain/run/run.js';
import { number } from '../../domain/words.js';
import { describeItem, filterFlag } from '../present/items.js';
import { sideText } from '../present/json.js';
import { tableLines } from '../present/text.js';
import { withHints } from './hints.js';
import { itemsThatFit, wrapped } from './screen.js';

/** The report with a command line under each choice. */
export function reportLines(view: RunView, holdpoint: string): string[] {
  const choices = view.report.choices.flatMap(({ label, command }) => [
    `  ${label}:`,
    `    ${holdpoint} ${commandLine(command)}`,
  ]);
  const hints = [
    view.state === 'running' &&
      (view.policy === 'reporting' || view.policy === 'interruptible') &&
      `To interrupt: ${holdpoint} say ${view.id} "what is wrong"`,
    view.state === 'paused' &&
      `To send a${view.proposal ? ' further' : ''} correction: ${holdpoint} say ${view.id} "…"`,
    isUndoable(view) && `To take it back: ${holdpoint} undo ${view.id}`,
    activeStates.includes(view.state) && `To follow it: ${holdpoint} wait ${view.id}`,
  ].filter((hint) => hint !== false);
  return [
    ...bodyLines(view, holdpoint),
    ...(choices.length > 0 ? ['', 'Choices', ...choices] : []),
    ...(hints.length > 0 ? ['', ...hints] : []),
  ];
}

export function menuLines({ report }: { report: { choices: { label: string }[] } }): string[] {
  return report.choices.map(({ label }, index) => `  ${index + 1}) ${label}`);
}

/** With `holdpoint`, a list that is cut short names the command that shows all of it. */
export function bodyLines(view: RunView, holdpoint?: string): string[] {
  const { id, title, report } = withHints(view);
  return [
    title === id ? `Run ${id}` : `${title} (run ${id})`,
    report.headline,
    ...report.facts.flatMap((fact) => wrapped(`  ${fact}`)),
    ...report.lists.flatMap((list) =>
      listLines({ ...list, first: list.first.slice(0, itemsThatFit(report)) }, holdpoint && `${holdpoint} items ${id}`),
    ),
  ];
}

export function listLines({ title, total, filter, first }: ItemList, itemsCommand?: string): string[] {
  const more = total - first.length;
  const width = Math.max(...first.map(({ key }) => key.length));
  return [
    '',
    `${title} (${number(total)})`,
    ...first.map((item) => `  ${item.key.padEnd(width)}  ${describeItem(item)}`),
    ...(more > 0 ? [`  and ${number(more)} more${itemsCommand ? `: ${itemsCommand} ${filterFlag(filter)}` : ''}`] : []),
  ];
}

export function journalLines(lines: readonly JournalLine[]): string[] {
  return tableLines(
    lines.map(({ at, event, attempt, late, inferred, actor, ref, note, output, ...values }) => [
      at,
      event,
      present(
        attempt !== undefined && !note?.startsWith('attempt ') && `attempt ${attempt}`,
        late && 'late',
        inferred && 'inferred from the row',
        actor && `by ${actor}`,
        values.before && values.after && `${sideText(values, 'before')} -> ${sideText(values, 'after')}`,
        ref && `id ${ref}`,
        output !== undefined && `returned ${JSON.stringify(output)}`,
        note,
      ).join(', '),
    ]),
  );
}

export function commandLine(command: ReadyCommand): string {
  const { runId, seen } = command;
  switch (command.type) {
    case 'approve':
      return `approve ${runId} --digest ${seen}${command.again ? ' --again' : ''}`;
    case 'resolve': {
      const keys = command.keys === 'all' ? '--all' : command.keys.map(quoted).join(' ');
      return `resolve ${runId} ${keys} --${command.outcome} --digest ${seen}`;
    }
    case 'accept':
      return `resume ${runId} --accept --digest ${seen}${command.keepDone ? ' --keep-done' : ''}`;
    case 'resume':
      return `resume ${runId}${command.unchanged ? ' --unchanged' : ''} --digest ${seen}`;
    default:
      return `${command.type} ${runId}`;
  }
}

/** How a printed command line begins, so that it can be pasted. */
export function commandPrefix(configFile: string, server?: string): string {
  if (server !== undefined) return `holdpoint --server ${quoted(server)}`;
  return configFile === 'holdpoint.yaml' ? 'holdpoint' : `holdpoint --config ${quoted(configFile)}`;
}

export function quoted(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
