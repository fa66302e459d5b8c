import { mayActAs } from '../../domain/access.js';
import { HoldpointError } from '../../domain/errors.js';
import { present } from '../../domain/report/report.js';
import { goesOn } from '../../domain/report/views.js';
import { demandRole, type Exchange, type FollowUp } from './exchange.js';
import { showStatus, takeInThread } from './in-thread.js';
import { type Interruption, interrupt, pauseText } from './interruption.js';
import { plain, withButtons } from './layout.js';
import type { Text } from './platform.js';
import { help, jobList, startJob, startPlan } from './starting.js';
import { type Candidate, candidatesIn, ownAmong } from './subjects.js';
import { asksForStatus, wordsOf } from './words.js';

const mostChoices = 8;

/** A message that replies to nothing of a run or plan. Null if it is none of the bot's business. */
export async function takeOutsideThread(exchange: Exchange<Text>): Promise<FollowUp | null> {
  const { event, user, platform, memory, reply } = exchange;
  const words = wordsOf(event.text);
  const isForBot = event.addressed || words.isMarked;
  const isTalk = event.replyTo !== undefined || !mayActAs(user.role, 'propose');
  if (event.edited || (!isForBot && isTalk)) return null;
  if (asksForStatus(event.text)) return { run: () => listOpen(exchange) };
  const command = isForBot ? await commandIn(exchange) : null;
  if (command) return command;

  const all = await candidatesIn(exchange);
  const own = await ownAmong(exchange, all);
  // In a channel, talk that is not for the bot can only concern one's own open runs.
  const candidates = isForBot ? all : own.filter(({ isOpen }) => isOpen);
  const [first] = candidates;
  if (!first) {
    if (!isForBot) return null;
    if (words.verb === 'plan') return { run: () => startPlan(exchange, words.rest) };
    if (words.verb === 'run') return { run: () => startJob(exchange, words.rest) };
    return { run: () => reply(plain('Nothing is open here.', ...help(platform.prefix).lines)) };
  }
  if (candidates.length > 1) return pauseAndAsk(exchange, candidates, own);
  await memory.link(event.chat, event.messageId, first.subject);
  return takeInThread(exchange, first.subject);
}

/** Without its mark a word counts only where it cannot be a protest, as "help, stop" or "plan is wrong" would be. */
async function commandIn(exchange: Exchange<Text>): Promise<FollowUp | null> {
  const { event, client, platform, reply } = exchange;
  const { verb, rest, isMarked } = wordsOf(event.text);
  const isHelp = verb === 'help' || (verb === 'start' && isMarked);
  if (isHelp && !rest) return { run: () => reply(help(platform.prefix)) };
  if (verb === 'jobs' && !rest) return { run: async () => reply(jobList(await client.savedJobs(), platform.prefix)) };
  if (verb === 'plan' && isMarked) return { run: () => startPlan(exchange, rest) };
  if (verb !== 'run') return null;
  const namesJob = isMarked || (await client.savedJobs()).some(({ name }) => name === rest.split(/\s/)[0]);
  return namesJob ? { run: () => startJob(exchange, rest) } : null;
}

async function listOpen(exchange: Exchange<Text>): Promise<void> {
  const candidates = await candidatesIn(exchange);
  const [first] = candidates;
  if (!first) return exchange.reply(plain('Nothing is open here.'));
  if (candidates.length === 1) return showStatus(exchange, first.subject);
  await exchange.reply(plain(...candidates.map(({ heading, summary }) => `${heading}: ${summary}`)));
}

/** Each gets only a pause, since the text may be a correction that is wrong for all but one. */
async function pauseAndAsk(exchange: Exchange<Text>, candidates: Candidate[], own: Candidate[]): Promise<FollowUp> {
  const { event, memory, key, reply } = exchange;
  demandRole(exchange, 'propose');
  const paused = new Map<Candidate, Interruption>();
  for (const candidate of own.filter(({ isOpen, isPaused }) => isOpen && !isPaused)) {
    try {
      paused.set(candidate, await interrupt(exchange, candidate.subject, pauseText, `${key}/pause`));
    } catch (error) {
      // It has ended in this very moment, which must not keep the others running.
      if (!(error instanceof HoldpointError && error.code === 'refused')) throw error;
    }
  }
  const fateOf = (candidate: Candidate): string => {
    const view = paused.get(candidate)?.view;
    if (view && goesOn(view)) return 'cannot be stopped';
    if (view || candidate.isPaused) return 'paused';
    return candidate.isOpen ? 'NOT paused, since it is not yours' : 'has just ended';
  };
  const offered = candidates.slice(0, mostChoices);
  const post = plain(
    'Which one do you mean? Your message goes to the one that you choose. Each that is paused stays so until it is resumed.',
    ...present(offered.length < candidates.length && 'If it has no button, write in its own thread.'),
    ...candidates.map((candidate) => `• ${candidate.heading}: ${fateOf(candidate)}`),
  );
  const choices = offered.map(({ subject }) => ({ label: subject.id, subject }));
  const token = await memory.addCard(event.chat, { kind: 'which', post, message: event, choices });
  return {
    async run() {
      await Promise.all([
        reply(withButtons(post, token, choices)),
        ...[...paused.values()].map((one) => one.tellEngine()),
      ]);
    },
  };
}
