import type { Client, PlanProgress, PlanView } from '../../../client.js';
import { HoldpointError } from '../../../domain/errors.js';
import { hasEnded } from '../../../domain/plan/status.js';
import type { PlanChoice } from '../../../domain/report/plan-report.js';
import { menuOf } from '../../present/menu.js';
import { warn } from '../output.js';
import { planProgressLine } from '../progress.js';
import { menuLines, paragraph } from '../render.js';
import type { Terminal } from '../terminal.js';
import { withTerminal } from '../terminal.js';
import { hintLines, questionLines } from './report.js';

export interface PlanSteerOptions {
  /** How a command line for this project begins. Without it, no commands are suggested. */
  holdpoint?: string;
  /** Leave, before the report, once the plan is at rest like this. */
  until?(view: PlanView): boolean;
  /** Lines to print between a report and its choices. */
  advice?(view: PlanView): string[];
}

/** Stays with a plan on a terminal: shows its progress, takes typed lines as messages, and asks when it needs a person. */
export async function steerPlan(client: Client, id: string, options: PlanSteerOptions = {}): Promise<PlanView> {
  await withTerminal(async (terminal) => {
    while (await takeTurn(client, terminal, id, options));
  });
  return client.plan.show(id);
}

/** This and the functions below return whether the person stays. */
async function takeTurn(client: Client, terminal: Terminal, id: string, options: PlanSteerOptions): Promise<boolean> {
  const first = await terminal.follow<PlanProgress, PlanView>(
    (waiting) => client.plan.wait(id, waiting),
    planProgressLine,
  );
  if (first === 'closed') return false;
  if (first === 'ctrl-c') return (await client.plan.progress(id)).state === 'running' && say(client, id, 'pause');
  if ('line' in first) return say(client, id, first.line);
  if (terminal.hasInput) return say(client, id, await terminal.finishMessage());
  if (options.until?.(first)) return false;
  terminal.discardInput();
  terminal.print('', ...questionLines(first, options.holdpoint));
  return !hasEnded(first) && ask(client, terminal, first, options);
}

async function ask(client: Client, terminal: Terminal, view: PlanView, options: PlanSteerOptions): Promise<boolean> {
  const { holdpoint, advice } = options;
  const { id, awaiting } = view;
  const menu = menuOf(view);
  const asking = awaiting?.kind === 'question' ? awaiting.step : null;
  const notes = [...(advice?.(view) ?? []), ...(holdpoint ? hintLines(view, holdpoint) : [])];
  terminal.print(...paragraph(notes), '', ...(asking ? [] : [...menuLines(view), '']));
  terminal.print(
    `${asking ? 'Write your answer' : 'Choose a number, or write a message'}. Ctrl-C leaves it for later.`,
  );
  for (;;) {
    const input = await terminal.ask('> ');
    if (typeof input === 'string') return false;
    const text = input.line.trim();
    if (text === '') continue;
    if (asking) return attempt(client.plan.answer(id, asking, text, { digest: awaiting?.digest }));
    if (!/^(\d+|y|yes|n|no)$/i.test(text)) return say(client, id, text);
    const { command } = menu[Number(text) - 1] ?? {};
    if (command?.type === 'say') return attempt(client.plan.say(id, command.text, { digest: command.seen }));
    if (command) return attempt(choose(client, { command }));
    terminal.print(`Choose a number from 1 to ${menu.length}.`);
  }
}

export function choose(client: Client, { command }: Pick<PlanChoice, 'command'>): Promise<unknown> {
  return 'planId' in command ? client.plan.decide(command) : client.decide(command);
}

async function say(client: Client, id: string, text: string): Promise<boolean> {
  return text.trim() === '' || attempt(client.plan.say(id, text));
}

/** A refusal leads back to the plan as it now is. */
async function attempt(sending: Promise<unknown>): Promise<boolean> {
  await sending.catch((error: unknown) => {
    if (!(error instanceof HoldpointError) || error.code === 'unreachable') throw error;
    warn(error.message);
  });
  return true;
}
