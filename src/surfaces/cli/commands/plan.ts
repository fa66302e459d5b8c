import { Option } from 'commander';
import type { PlanView } from '../../../client.js';
import { badInput } from '../../../domain/errors.js';
import { type PlanState, planStates } from '../../../domain/plan/situation.js';
import { hasEnded } from '../../../domain/plan/status.js';
import { number } from '../../../domain/words.js';
import { destinationsOf, nonNegative, reportToOption, whyOption } from '../flags.js';
import { outcomeCode, print, printJson, printListing, warn } from '../output.js';
import { showPlan, showStanding } from '../plan/report.js';
import { steerPlan } from '../plan/steer.js';
import { logProgress } from '../progress.js';
import type { CliCommand, Session } from '../session.js';
import { pickOption, type SayFlags, sayQuickly, signalOption } from './interrupt.js';
import { addPlanSteeringCommands } from './plan-steering.js';

interface StartFlags {
  id?: string;
  goal?: string;
  detach?: boolean;
  reportTo?: string[];
}

export function addPlanCommands(program: CliCommand): void {
  const plan = program.command('plan').description('run steps with reasons, which you can cut, correct and rewind');
  plan
    .command('start [file]')
    .description('propose a plan from a file, or have the model plan a goal; nothing runs until it is approved')
    .option('--goal <text>', 'for the configured model to plan')
    .option('--id <id>', 'the id of the plan; the same id and plan join that plan')
    .addOption(reportToOption())
    .option('--detach', 'do not wait for the steps, nor ask')
    .inSession(start);

  plan
    .command('show <plan>')
    .description('show the goal, the steps and what the plan waits for')
    .option('--full', 'do not shorten inputs and outputs')
    .inSession(async (session, planId: string, flags: { full?: boolean }) => {
      showPlan(session, await session.client.plan.show(planId, flags), flags.full);
      const url = session.json ? null : session.client.temporalUrl(planId);
      if (url) print('', `In Temporal: ${url}`);
    });

  plan
    .command('wait <plan>')
    .description('wait until a plan has ended or needs a person')
    .option('--timeout <seconds>', 'stop waiting after this long; the plan goes on', nonNegative)
    .inSession(async (session, planId: string, { timeout }: { timeout?: number }) => {
      const timeoutMs = timeout === undefined ? undefined : timeout * 1000;
      const view = await session.client.plan.wait(planId, { timeoutMs, onProgress: logProgress(warn) });
      showPlan(session, view);
      process.exitCode = outcomeCode(view);
    });

  plan
    .command('attach <plan>')
    .description('on a terminal: follow a plan, interrupt it and decide, as `plan start` does')
    .inSession(async (session, planId: string) => {
      if (!session.interactive) {
        throw badInput(`\`plan attach\` needs a terminal. Use \`${session.holdpoint} plan wait ${planId}\`.`);
      }
      process.exitCode = outcomeCode(await attach(session, planId));
    });

  plan
    .command('say <plan> <text...>')
    .description('pause a plan and its running step with a message')
    .option('--step <step>', 'the step to correct; default: the one at work, or the last that wrote')
    .addOption(whyOption())
    .addOption(pickOption())
    .addOption(signalOption())
    .inSession((session, id: string, words: string[], { step, ...flags }: SayFlags & { step?: string }) => {
      const text = words.join(' ');
      return sayQuickly(session, { command: ['plan', 'say'], id, text, ...flags }, async (options) =>
        showStanding(session, await session.client.plan.say(id, text, { ...options, step })),
      );
    });

  addPlanSteeringCommands(plan);

  plan
    .command('list')
    .description('list the plans, newest first')
    .addOption(new Option('--state <state>', 'only plans in this state').choices(planStates))
    .option('--limit <count>', 'list at most this many', nonNegative, 100)
    .inSession(list);

  plan.command('log <plan>').description('show all that has happened to a plan, and who did it').inSession(log);
}

async function start(
  session: Session,
  file: string | undefined,
  { goal, id, detach, reportTo }: StartFlags,
): Promise<void> {
  const source = goal === undefined ? file : file === undefined && { goal };
  if (!source) throw badInput('Give either a plan file or --goal.');
  const stays = session.interactive && !detach;
  const view = await session.client.plan.start(source, {
    id,
    detach: detach || stays,
    reportTo: destinationsOf(session, reportTo),
    onProgress: logProgress(warn),
  });
  if (stays) await attach(session, view.id);
  else showPlan(session, view);
}

async function attach({ client, holdpoint }: Session, planId: string): Promise<PlanView> {
  const view = await steerPlan(client, planId, { holdpoint });
  if (!hasEnded(view)) print('', view.report.headline, `To come back to it: ${holdpoint} plan attach ${planId}`);
  return view;
}

async function list({ client, json }: Session, flags: { state?: PlanState; limit: number }): Promise<void> {
  const plans = await client.plan.list({ state: flags.state, limit: Math.floor(flags.limit) });
  if (json) return printJson(plans);
  if (plans.length === 0) return print('There are no such plans. `holdpoint plan start FILE` starts one.');
  const rows = plans.map(({ id, state, clean, done, total, createdAt, title, noWorker }) => [
    id,
    `${state === 'accepted' && !clean ? 'accepted, not clean' : state}${noWorker ? ', no worker' : ''}`,
    `${number(done)}/${number(total)}`,
    createdAt.slice(0, 16).replace('T', ' '),
    title,
  ]);
  printListing(plans, flags.limit, [['PLAN', 'STATE', 'STEPS', 'STARTED (UTC)', 'GOAL'], ...rows]);
}

async function log({ client, json }: Session, planId: string): Promise<void> {
  const entries = await client.plan.log(planId);
  for (let page = entries; page.length > 0; entries.push(...page)) {
    page = await client.plan.log(planId, entries.at(-1)?.number);
  }
  if (json) return printJson(entries);
  print(...entries.map(({ at, summary }) => `${at}  ${summary}`));
}
