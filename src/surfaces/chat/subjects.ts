import type { Client, Subject } from '../../client.js';
import { hasEnded } from '../../domain/plan/status.js';
import { endStates } from '../../domain/run/run.js';
import type { Exchange } from './exchange.js';
import { planHeading, planProgressLines } from './render-plan.js';
import { progressLine, runHeading } from './render-run.js';
import { chatOf, memoOf } from './thread.js';

/** Someone may have begun to type while it was still running. */
const lateMessageMs = 5 * 60_000;

/** A run or a plan that a message outside any thread could be about. */
export interface Candidate {
  subject: Subject;
  heading: string;
  summary: string;
  isOpen: boolean;
  isPaused: boolean;
}

/** Those that report to the chat and are open, or have just ended. The open ones come first. */
export async function candidatesIn({ client, following, event }: Exchange): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const subscription of await following.subscriptions()) {
    if (chatOf(subscription) !== event.chat) continue;
    const { endedAt } = memoOf(subscription);
    if (endedAt && Date.now() - Date.parse(endedAt) > lateMessageMs) continue;
    const candidate = await describe(client, subscription.subject);
    if (candidate) candidates.push(candidate);
  }
  return candidates.sort((a, b) => Number(b.isOpen) - Number(a.isOpen));
}

/** Null if it takes no more messages. */
async function describe(client: Client, subject: Subject): Promise<Candidate | null> {
  if (subject.kind === 'plan') {
    const plan = await client.plan.show(subject.id);
    if (hasEnded(plan)) return null;
    const summary = planProgressLines(plan).join(' ');
    return { subject, heading: planHeading(plan), summary, isOpen: true, isPaused: plan.state === 'paused' };
  }
  const run = await client.progress(subject.id);
  const { state, counts } = run;
  if (state === 'failed' || (state === 'aborted' && run.live + counts.done + counts.undone === 0)) return null;
  const isOpen = !endStates.includes(state);
  return { subject, heading: runHeading(run), summary: progressLine(run), isOpen, isPaused: state === 'paused' };
}

/** Those that the user has started, written to or decided on. */
export async function ownAmong({ client, user }: Exchange, candidates: Candidate[]): Promise<Candidate[]> {
  const own: Candidate[] = [];
  for (const candidate of candidates) {
    const actors = await actorsOf(client, candidate.subject);
    if (actors.some((actor) => actor.toLowerCase() === user.name.toLowerCase())) own.push(candidate);
  }
  return own;
}

async function actorsOf(client: Client, { kind, id }: Subject): Promise<string[]> {
  if (kind === 'plan') return (await client.plan.log(id)).flatMap((entry) => ('actor' in entry && entry.actor) || []);
  const { author, messages, decisions } = await client.history(id);
  return [author, ...[...messages, ...decisions].map(({ actor }) => actor)];
}
