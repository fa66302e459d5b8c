import type { PlanView, RunView, Subject } from '../../client.js';
import { isBadInput } from '../../domain/errors.js';
import { hasEnded } from '../../domain/plan/status.js';
import { present } from '../../domain/report/report.js';
import { goesOn } from '../../domain/report/views.js';
import { asksForStatus, type PlanOrder, planUsage, readPlanOrder, wordsOf } from './commands.js';
import { demandRole, type Exchange, type FollowUp } from './exchange.js';
import { fitted, plain } from './layout.js';
import type { Text } from './platform.js';
import { planCard, runCard } from './render.js';
import { fileName } from './reporter.js';

/** A message about one run or plan. An interruption is stored by the time this returns. */
export async function takeInThread(exchange: Exchange<Text>, subject: Subject): Promise<FollowUp> {
  const { event, platform, reply } = exchange;
  if (asksForStatus(event.text)) return { run: () => showStatus(exchange, subject) };
  if (subject.kind === 'plan' && !event.edited) {
    const words = wordsOf(event.text);
    const order = readPlanOrder(words, platform.prefix);
    if (order) return takePlanOrder(exchange, subject, order);
    if (words.isMarked && words.verb === 'help' && !words.rest) {
      return { run: () => reply(plain(...planUsage(platform.prefix)), subject) };
    }
  }
  const interruption = await interrupt(exchange, subject, event.text);
  return {
    run: async () => void (await Promise.all([interruption.tellEngine(), confirm(exchange, subject, interruption)])),
  };
}

export async function showStatus({ client, platform, event, reply }: Exchange<Text>, subject: Subject): Promise<void> {
  const { kind, id } = subject;
  const draft =
    kind === 'run' ? runCard(await client.status(id)) : planCard(await client.plan.show(id), platform.prefix, true);
  const { post, whole } = fitted(draft);
  await reply(post, subject);
  if (whole)
    await platform.upload(
      { chat: event.chat, replyTo: event.answerTo },
      { name: fileName(id, 'report.txt'), content: whole },
    );
}

async function confirm(
  { reply, isFirst }: Exchange<Text>,
  subject: Subject,
  { view, problem }: Interruption,
): Promise<void> {
  const { kind, id } = subject;
  // No event follows a message to such a run, so its report is the only answer.
  if (goesOn(view)) return reply(plain(view.report.headline, ...view.report.facts), subject);
  if (!problem && !isFirst(`stored/${id}`)) return;
  const stored = `${problem ? 'Only a pause' : 'Your message'} is stored, and ${kind} ${id} pauses.`;
  await reply(plain(...present(problem, stored)), subject);
}

/** A command takes a round trip to a worker, so a plan that is at work is paused first, as by any message. */
async function takePlanOrder(exchange: Exchange<Text>, subject: Subject, order: PlanOrder): Promise<FollowUp> {
  const { client, key, reply } = exchange;
  const plan = await client.plan.show(subject.id);
  const pause = plan.awaiting || hasEnded(plan) ? null : await interrupt(exchange, subject, pauseText);
  return {
    queue: subject.id,
    async run() {
      await pause?.tellEngine();
      demandRole(exchange, order.role);
      const command = order.commandFor(plan);
      await client.plan.decide(command, { commandId: key });
      await reply(plain(`The plan has taken your ${command.type}.`), subject);
    },
  };
}

export interface Interruption {
  view: RunView | PlanView;
  /** Why only a pause was stored in place of the text. */
  problem: string | null;
  /** Only hastens the report: the stored message has already closed the gate. */
  tellEngine(): Promise<unknown>;
}

export const pauseText = 'pause';

/** Needs only the ledger. `messageId` makes a repeat harmless. */
export async function interrupt(
  exchange: Exchange,
  { kind, id }: Subject,
  text: string,
  messageId: string = exchange.key,
): Promise<Interruption> {
  demandRole(exchange, 'propose');
  const speaker = kind === 'run' ? exchange.client : exchange.client.plan;
  const store = async (said: string, problem: string | null): Promise<Interruption> => ({
    view: await speaker.say(id, said, { messageId, storeOnly: true }),
    problem,
    tellEngine: () => speaker.say(id, said, { messageId }),
  });
  // A message that is too long to keep still means "stop".
  return store(text, null).catch((error) =>
    isBadInput(error) ? store(pauseText, error.message) : Promise.reject(error),
  );
}
