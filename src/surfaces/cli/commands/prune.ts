import type { Kept, PruneOptions, PruneReport } from '../../../client.js';
import { badInput } from '../../../domain/errors.js';
import { present } from '../../../domain/report/report.js';
import { counted, number } from '../../../domain/words.js';
import { tableLines } from '../../present/text.js';
import { print } from '../output.js';
import type { CliCommand, Session } from '../session.js';
import { agrees } from '../terminal.js';

const mostListed = 20;

export function addPruneCommand(program: CliCommand): void {
  program
    .command('prune')
    .description('remove the row copies, journals and files of runs and plans that ended before the undo window')
    .option('--run <run>', "only this run or plan, and with it the job's text, the title and the messages")
    .option('--older-than <duration>', "such as 180d; default: the config's undoWindow")
    .option('--force', 'allow a --run or an --older-than inside the undo window')
    .option('--compact', 'also give the free space back to the system; it locks the ledger meanwhile')
    .option('--dry-run', 'only say what would go')
    .option('--yes', 'do not ask')
    .inSession(prune);
}

async function prune(
  { client, output, interactive }: Session,
  { yes, ...options }: PruneOptions & { yes?: boolean },
): Promise<void> {
  if (!yes && !options.dryRun) {
    if (!interactive) throw badInput('A prune cannot be taken back. See what would go with --dry-run, then add --yes.');
    const preview = await client.prune({ ...options, dryRun: true });
    options.endedBefore = preview.endedBefore;
    if (summaryOf(preview) !== '' || options.run !== undefined) {
      print(...pruneLines(preview, options), '');
      const question = 'These runs can then no longer be undone, corrected or listed. Prune?';
      if (!(await agrees(question))) return print('Nothing was changed.');
    }
  }
  output(await client.prune(options), (report) => [...pruneLines(report, options), ...sizeLines(report, options)]);
}

function summaryOf({ removed: { runs, plans, files } }: PruneReport): string {
  const items = runs.reduce((sum, run) => sum + run.items, 0);
  return present(
    runs.length > 0 && `${counted(runs.length, 'run')} with ${counted(items, 'item')}`,
    plans.length > 0 && counted(plans.length, 'plan'),
    files.length > 0 && counted(files.length, 'stored file'),
  ).join(', ');
}

function pruneLines(report: PruneReport, { run }: PruneOptions): string[] {
  const { dryRun, endedBefore, removed, kept } = report;
  const summary = summaryOf(report);
  const cutOff = `${endedBefore.slice(0, 16).replace('T', ' ')} UTC`;
  const ended = (at: string): string => `ended on ${at.slice(0, 10)}`;
  const count = (reason: Kept['reason']): number => kept.filter((one) => one.reason === reason).length;
  const unusual = kept.filter(({ reason }) => reason !== 'open' && reason !== 'recent');
  const keptInAll = present(
    count('open') > 0 && `${number(count('open'))} open`,
    count('recent') > 0 && `${number(count('recent'))} too recent`,
    unusual.length > 0 && `${number(unusual.length)} for these reasons:`,
  );
  return present(
    summary === ''
      ? run === undefined
        ? `Nothing to prune of what ended before ${cutOff}.`
        : `${run} was pruned before.`
      : `${dryRun ? 'Would prune' : 'Pruned'} ${summary}:`,
    ...listed([
      ...removed.runs.map(({ id, endedAt, items }) => ['run', id, `${ended(endedAt)}, ${counted(items, 'item')}`]),
      ...removed.plans.map(({ id, endedAt }) => ['plan', id, ended(endedAt)]),
      ...removed.files.map(({ name, bytes }) => ['file', name, size(bytes)]),
    ]),
    run !== undefined &&
      `The job's text, the title and the messages of ${run} ${dryRun ? 'would go' : 'are gone'} too.`,
    kept.length > 0 && `${dryRun ? 'Would keep' : 'Kept'} ${keptInAll.join(', ')}${unusual.length > 0 ? '' : '.'}`,
    ...listed(unusual.map(({ kind, id, detail }) => [kind, kind === 'file' ? id.slice(0, 12) : id, detail])),
  );
}

function listed(rows: string[][]): string[] {
  const more = rows.length > mostListed && `and ${number(rows.length - mostListed)} more, which --json lists`;
  return present(...tableLines(rows.slice(0, mostListed)), more).map((line) => `  ${line}`);
}

function sizeLines(report: PruneReport, { run, dryRun, compact }: PruneOptions): string[] {
  const { before, after } = report.bytes;
  const inTemporal = run !== undefined && 'Temporal keeps titles and messages until its retention ends.';
  if (compact && !dryRun) return present(`The ledger took ${size(before)}, and now takes ${size(after)}.`, inTemporal);
  if (inTemporal && !dryRun)
    return ["Removed values can linger in the ledger's free space until --compact.", inTemporal];
  const hasFreed = !dryRun && summaryOf(report) !== '';
  const advice = hasFreed ? ' New runs reuse the freed space; --compact gives it back to the system.' : '';
  return [`The ledger takes ${size(after)}.${advice}`];
}

function size(bytes: number): string {
  return bytes < 1e6 ? `${number(Math.ceil(bytes / 1e3))} kB` : `${number(Math.round(bytes / 1e6))} MB`;
}
