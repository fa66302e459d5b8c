import type { Client, PlanView } from '../../../client.js';
import { HoldpointError } from '../../../domain/errors.js';
import { hasEnded } from '../../../domain/plan/status.js';
import type { PlanChoice } from '../../../domain/report/plan-report.js';
import { print, warn } from '../output.js';
import { planProgressLine } from '../progress.js';
import { menuLines } from '../render.js';
import { type Input, Terminal } from '../terminal.js';
import { hintLines, questionLines } from './report.js';

export interface PlanSteerOptions {
  /** How a command line for this project begins. Without it, no commands are suggested. */
  holdpoint?: string;
  /** Leave, before the report, once the plan is at rest like this. */
  until?(view: PlanView): boolean;
  /** Lines to print between a report and its choices. */
  advice?(view: PlanView): string[];
}

export async function choose(client: Client, { command }: PlanChoice): Promise<void> {
  await ('planId' in command ? client.plan.decide(command) : client.decide(command));
}

/** Stays with a plan on a terminal: shows its progress, takes typed lines as messages, and asks when it needs a person. */
export async function steerPlan(client: Client, planId: string, options: PlanSteerOptions = {}): Promise<PlanView> {
  const terminal = new Terminal();
  try {
    const steering = new Steering(client, terminal, planId, options);
    while (await steering.takeTurn());
  } finally {
    terminal.close();
  }
  return client.plan.show(planId);
}

/** Each of its methods says whether the person stays. */
class Steering {
  private readonly client: Client;
  private readonly terminal: Terminal;
  private readonly id: string;
  private readonly options: PlanSteerOptions;

  constructor(client: Client, terminal: Terminal, id: string, options: PlanSteerOptions) {
    this.client = client;
    this.terminal = terminal;
    this.id = id;
    this.options = options;
  }

  async takeTurn(): Promise<boolean> {
    const { terminal, options } = this;
    const first = await this.restOrInput();
    if (first === 'closed') return false;
    if (first === 'ctrl-c') return (await this.client.plan.progress(this.id)).state === 'running' && this.say('pause');
    if ('line' in first) return this.say(first.line);
    // Words typed before a report is shown are no answer to it.
    if (terminal.hasInput) {
      const input = await this.read('Finish your message, or Ctrl-C to drop it: ');
      return typeof input === 'string' || this.say(input.line);
    }
    if (options.until?.(first)) return false;
    terminal.discardInput();
    this.print('', ...questionLines(first, options.holdpoint));
    return !hasEnded(first) && this.ask(first);
  }

  private restOrInput(): Promise<PlanView | Input> {
    const leave = new AbortController();
    const waiting = this.client.plan.wait(this.id, {
      signal: leave.signal,
      onProgress: (progress) => {
        if (leave.signal.aborted) return;
        if (progress.noWorker) this.print(progress.noWorker.message);
        this.terminal.prompt(`${planProgressLine(progress)} > `);
      },
    });
    return Promise.race([waiting, this.terminal.read()]).finally(() => {
      this.terminal.stopReading();
      leave.abort();
    });
  }

  private async ask(view: PlanView): Promise<boolean> {
    const { holdpoint, advice } = this.options;
    const { awaiting, report } = view;
    const asking = awaiting?.kind === 'question' ? awaiting.step : null;
    const notes = [...(advice?.(view) ?? []), ...(holdpoint ? hintLines(view, holdpoint) : [])];
    this.print(...(notes.length > 0 ? ['', ...notes] : []), '', ...(asking ? [] : [...menuLines(view), '']));
    this.print(`${asking ? 'Write your answer' : 'Choose a number, or write a message'}. Ctrl-C leaves it for later.`);
    for (;;) {
      const input = await this.read('> ');
      if (typeof input === 'string') return false;
      const text = input.line.trim();
      if (text === '') continue;
      if (asking) return this.attempt(this.client.plan.answer(this.id, asking, text, { digest: awaiting?.digest }));
      if (!/^(\d+|y|yes|n|no)$/i.test(text)) return this.say(text);
      const choice = report.choices[Number(text) - 1];
      if (choice) return this.attempt(choose(this.client, choice));
      this.print(`Choose a number from 1 to ${report.choices.length}.`);
    }
  }

  private async say(text: string): Promise<boolean> {
    return text.trim() === '' || this.attempt(this.client.plan.say(this.id, text));
  }

  /** A refusal leads back to the plan as it now is. */
  private async attempt(sending: Promise<unknown>): Promise<boolean> {
    await sending.catch((error: unknown) => {
      if (!(error instanceof HoldpointError) || error.code === 'unreachable') throw error;
      warn(error.message);
    });
    return true;
  }

  private read(prompt: string): Promise<Input> {
    this.terminal.prompt(prompt);
    return this.terminal.read();
  }

  private print(...lines: string[]): void {
    this.terminal.clear();
    print(...lines);
  }
}
