import type { PlanView, RunView } from '../../../client.js';
import { badInput } from '../../../domain/errors.js';
import { tableLines } from '../../present/text.js';
import { mail } from '../demo/mail.js';
import { orders } from '../demo/orders.js';
import { plan } from '../demo/plan.js';
import { type Scene, withStage } from '../demo/stage.js';
import { writeStarter } from '../init.js';
import { outcomeCode, print, printJson } from '../output.js';
import { commandPrefix, quoted } from '../render.js';
import { type CliCommand, isInteractive } from '../session.js';

export function addSetUpCommands(program: CliCommand): void {
  program
    .command('demo [scene]')
    .description('see it work on a sample shop, in a temporary folder')
    .addHelpText(
      'after',
      ['', 'Scenes:', ...tableLines(scenes.map(({ name, summary }) => ['', name, summary]))].join('\n'),
    )
    .action(async (scene: string | undefined) => {
      const { json = false } = program.globals;
      const view = await playScene(scene, json);
      if (json) printJson(view);
      // A person may end the demo however they like, and a plan that was rewound has not ended.
      if (!isInteractive(json) && 'counts' in view) process.exitCode = outcomeCode(view);
    });

  program
    .command('init')
    .description('write a starter config, a job and a sample database; overwrites nothing')
    .action(() => {
      const { config, json } = program.globals;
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
    .inSession(async ({ client, json }) => {
      const findings = await client.doctor();
      const ok = findings.every((finding) => finding.ok);
      if (json) printJson({ ok, findings });
      else print(...findings.map(({ ok, subject, detail }) => `${ok ? 'ok     ' : 'PROBLEM'} ${subject}: ${detail}`));
      if (!ok) process.exitCode = 1;
    });
}

/** The first is the default. */
export const scenes: readonly Scene[] = [orders, mail, plan];

export function playScene(name: string | undefined, json: boolean): Promise<RunView | PlanView> {
  const scene = name === undefined ? scenes[0] : scenes.find((candidate) => candidate.name === name);
  if (scene) return withStage(json, scene.play);
  throw badInput(`There is no scene "${name}". There are: ${scenes.map((known) => known.name).join(', ')}.`);
}
