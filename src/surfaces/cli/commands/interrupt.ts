import type { Command } from 'commander';
import { badInput } from '../../../domain/errors.js';
import type { Why } from '../../../domain/run/run.js';
import { outcomeCode, warn } from '../output.js';
import { logProgress } from '../progress.js';
import { type SayFlags, sayQuickly, signalOption } from '../say.js';
import { assignments, collect, inSession, once, whyOption } from '../session.js';
import { steer } from '../steer.js';

interface AmendFlags {
  exclude?: string[];
  include?: string[];
  where?: string;
  set?: string[];
  null?: string[];
  why?: Why;
}

export function addInterruptCommands(program: Command): void {
  program
    .command('say <run> <text...>')
    .description('interrupt a run with a message')
    .addOption(whyOption())
    .addOption(signalOption())
    .action((runId: string, words: string[], flags: SayFlags, command: Command) =>
      inSession(command, (session) => {
        const text = words.join(' ');
        return sayQuickly(session, { command: ['say'], id: runId, text, ...flags }, async (options) =>
          session.show(await session.client.say(runId, text, options)),
        );
      }),
    );

  program
    .command('amend <run>')
    .description('interrupt a run with an exact correction, and show its impact')
    .option('--exclude <condition>', 'leave these items out', collect)
    .option('--include <condition>', 'add these source rows, also from outside the filter', collect)
    .option('--where <condition>', 'replace the filter', once)
    .option('--set <field=template>', 'write another value', collect)
    .option('--null <field>', 'write null', collect)
    .addOption(whyOption())
    .action((runId: string, flags: AmendFlags, command: Command) =>
      inSession(command, async ({ client, show }) => {
        const amendment = {
          where: flags.where,
          include: anyOf(flags.include),
          exclude: anyOf(flags.exclude),
          set: valuesOf(flags),
        };
        show(await client.amend(runId, amendment, { why: flags.why }));
      }),
    );

  program
    .command('undo <run>')
    .description('propose restoring the previous values, also of a finished run')
    .option('--where <condition>', 'only these items, by the values they had when selected', once)
    .option('--yes', 'accept the proposal and wait')
    .addOption(whyOption())
    .action((runId: string, flags: { where?: string; yes?: boolean; why?: Why }, command: Command) =>
      inSession(command, async ({ client, show, interactive, holdpoint }) => {
        const view = await client.undo(runId, { ...flags, onProgress: logProgress(warn) });
        if (interactive && !flags.yes) await steer(client, view, { holdpoint });
        else show(view);
        if (flags.yes) process.exitCode = outcomeCode(view);
      }),
    );
}

function anyOf(conditions: string[] | undefined): string | undefined {
  return conditions && conditions.length > 1
    ? conditions.map((condition) => `(${condition})`).join(' or ')
    : conditions?.[0];
}

function valuesOf(flags: AmendFlags): Record<string, string | null> {
  const pairs = [...assignments('--set', flags.set), ...(flags.null ?? []).map((field) => [field, null] as const)];
  const twice = pairs.find(([field], index) => pairs.findIndex(([other]) => other === field) !== index);
  if (twice) throw badInput(`${twice[0]} is set twice.`);
  return Object.fromEntries(pairs);
}
