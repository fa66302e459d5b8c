import { type Command, Option } from 'commander';
import type { PlanClient, PlanView } from '../../../client.js';
import { badInput, HoldpointError } from '../../../domain/errors.js';
import type { Question } from '../../../domain/plan/situation.js';
import { againFlag, digestFlag } from '../flags.js';
import { print } from '../output.js';
import { questionLines, showStanding } from '../plan/report.js';
import type { CliCommand, Session } from '../session.js';
import { confirm } from './decide.js';

/** Each command declares the ones that it takes. */
interface Flags {
  digest?: string;
  again?: true | string[];
  accept?: boolean;
  keepDone?: boolean;
  unchanged?: boolean;
  before?: string;
  last?: boolean;
  reason?: string;
  input: string;
  to: string;
  undo?: boolean;
  keep?: boolean;
}

interface Call {
  session: Session;
  plan: PlanClient;
  id: string;
  /** The step, or the number of the conflict. */
  subject: string;
  text: string;
  flags: Flags;
}

export function addPlanSteeringCommands(parent: CliCommand): void {
  const add = (usage: string, description: string, send: (call: Call) => Promise<PlanView>): Command =>
    parent
      .command(usage)
      .description(description)
      .option(...digestFlag)
      .inSession(async (session, ...given: unknown[]) => {
        const command = given.at(-1) as Command;
        const [id = '', subject = '', ...words] = command.args;
        const call = {
          session,
          plan: session.client.plan,
          id,
          subject,
          text: words.join(' '),
          flags: command.opts<Flags>(),
        };
        showStanding(session, await send(call));
      });

  add('approve <plan>', "approve what it awaits: the plan, a step's preview or a correction", async (call) => {
    const { again } = call.flags;
    const question = again ? 'Approve this, and send duplicates again?' : 'Approve this?';
    return call.plan.approve(call.id, { digest: await digestFor(call, ['plan', 'step', 'resume'], question), again });
  }).option(...againFlag);

  add('resume <plan>', 'go on with a paused or blocked plan, or run a failed step again', async (call) => {
    const { plan, id, flags } = call;
    if (flags.keepDone && !flags.accept) throw badInput('--keep-done goes with --accept.');
    const question = flags.keepDone ? 'Accept this, but keep what is done?' : 'Accept this?';
    return plan.resume(id, {
      ...flags,
      digest: flags.accept ? await digestFor(call, ['resume'], question) : flags.digest,
    });
  })
    .addOption(new Option('--accept', "accept the proposal of the step's run").conflicts('unchanged'))
    .option('--keep-done', 'with --accept: leave what is done as it is')
    .option('--unchanged', 'set the proposal aside, or go on with what an interrupted step has done');

  add('move <plan> <step>', 'put a step before another, or last', ({ plan, id, subject, flags }) => {
    if (flags.before === undefined && !flags.last) throw badInput('Say where the step goes: --before STEP or --last.');
    return plan.move(id, subject, { digest: flags.digest, before: flags.before ?? null });
  })
    .addOption(new Option('--before <step>', 'the step that it goes before').conflicts('last'))
    .option('--last', 'after all other steps');

  const reasonFlag = ['--reason <text>', 'stays in the plan, beside the struck step'] as const;
  add('drop <plan> <step>', 'strike a step', ({ plan, id, subject, flags }) => plan.drop(id, subject, flags)).option(
    ...reasonFlag,
  );

  add('gate <plan> <step>', 'make a step wait for an approval of its own', ({ plan, id, subject, flags }) =>
    plan.gate(id, subject, flags),
  );

  add('edit <plan> <step>', "replace a step's input; it runs again, and so does what needs it", async (call) => {
    const { parseStepInput } = await import('../../../config/plan-file.js');
    return call.plan.edit(call.id, call.subject, { ...call.flags, input: parseStepInput('--input', call.flags.input) });
  })
    .requiredOption('--input <json>', 'the whole new input')
    .option(...reasonFlag);

  add('answer <plan> <step> <text...>', "answer a step's question", ({ plan, id, subject, text, flags }) =>
    plan.answer(id, subject, text, flags),
  );

  add(
    'settle <plan> <conflict> <text...>',
    'settle a conflict between results',
    ({ plan, id, subject, text, flags }) => {
      if (!/^[1-9]\d*$/.test(subject)) throw badInput("Give the conflict's number, as the plan's heading shows it.");
      return plan.settle(id, Number(subject), text, flags);
    },
  );

  const withFate = (command: Command): Command =>
    command
      .addOption(new Option('--undo', 'restore what those steps wrote').conflicts('keep'))
      .option('--keep', 'leave their writes live');
  withFate(
    add(
      'rewind <plan>',
      'go back to just after a step; the later ones need approval again',
      async ({ plan, id, flags }) => {
        const undo = undoes(flags);
        const isStart =
          flags.to === 'start' && !(await plan.show(id)).steps.some((step) => step.id === 'start' && !step.struck);
        return plan.rewind(id, { digest: flags.digest, to: isStart ? null : flags.to, undo });
      },
    ).requiredOption('--to <step>', 'the last step that stands, or `start`'),
  );
  withFate(
    add('stop <plan>', 'end a plan without accepting its result', ({ plan, id, flags }) =>
      plan.stop(id, { digest: flags.digest, undo: undoes(flags) }),
    ),
  );

  add('accept <plan>', 'accept the result, which ends the plan', async (call) =>
    call.plan.accept(call.id, { digest: await digestFor(call, ['acceptance'], 'Accept this result?') }),
  );
}

function undoes({ undo, keep }: Flags): boolean {
  if (!undo && !keep) throw badInput('Say what becomes of the writes: --undo or --keep.');
  return Boolean(undo);
}

/** On a terminal, seeing the plan and saying yes stands in for the digest. */
async function digestFor(
  { session, plan, id, flags }: Call,
  kinds: Question['kind'][],
  question: string,
): Promise<string> {
  if (flags.digest !== undefined) return flags.digest;
  const { interactive, holdpoint } = session;
  if (!interactive) {
    await plan.progress(id);
    throw badInput(`Give --digest. \`${holdpoint} plan show ${id}\` shows what you would decide, and its digest.`);
  }
  const view = await plan.wait(id);
  if (!view.awaiting || !kinds.includes(view.awaiting.kind)) {
    throw new HoldpointError(
      'refused',
      `Plan ${id} does not wait for that. ${view.report.headline} Nothing was changed.`,
    );
  }
  print(...questionLines(view, holdpoint), '');
  await confirm(question);
  return view.awaiting.digest;
}
