import type { Command } from 'commander';
import { tableLines } from '../../present/text.js';
import { playScene, scenes } from '../demo/index.js';
import { writeStarter } from '../init.js';
import { outcomeCode, print, printJson } from '../output.js';
import { commandPrefix, quoted } from '../render.js';
import { type GlobalOptions, inSession, isInteractive } from '../session.js';

export function addSetUpCommands(program: Command): void {
  program
    .command('demo [scene]')
    .description('see it work on a sample shop, in a temporary folder')
    .addHelpText(
      'after',
      ['', 'Scenes:', ...tableLines(scenes.map(({ name, summary }) => ['', name, summary]))].join('\n'),
    )
    .action(async (scene: string | undefined, _: unknown, command: Command) => {
      const { json = false } = command.optsWithGlobals<GlobalOptions>();
      const view = await playScene(scene, json);
      if (json) printJson(view);
      // A person may end the demo however they like, and a plan that was rewound has not ended.
      if (!isInteractive(json) && 'counts' in view) process.exitCode = outcomeCode(view);
    });

  program
    .command('init')
    .description('write a starter config, a job and a sample database; overwrites nothing')
    .action((_: unknown, command: Command) => {
      const { config, json } = command.optsWithGlobals<GlobalOptions>();
      const { job, created, kept } = writeStarter(config);
      if (json) return printJson({ created, kept });
      const holdpoint = commandPrefix(config);
      print(
        ...created.map((file) => `Created ${file}`),
        ...kept.map((file) => `Kept ${file} as it is`),
        '',
        ...tableLines([
          [`  ${holdpoint} run ${quoted(job)}`, 'previews the job, and asks before it writes'],
          [`  ${holdpoint} doctor`, 'tries each connection, and lists its tables'],
        ]),
        '',
        `For your own data, name its database in ${config} and its table in ${job}.`,
      );
    });

  program
    .command('doctor')
    .description('check the config, the ledger, each connection and the engine')
    .action((_: unknown, command: Command) =>
      inSession(command, async ({ client, json }) => {
        const findings = await client.doctor();
        const ok = findings.every((finding) => finding.ok);
        if (json) printJson({ ok, findings });
        else print(...findings.map(({ ok, subject, detail }) => `${ok ? 'ok     ' : 'PROBLEM'} ${subject}: ${detail}`));
        if (!ok) process.exitCode = 1;
      }),
    );
}
