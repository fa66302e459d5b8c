import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, PlanEvent, RunEvent, Subject, Subscription } from '../../client.js';
import { chatDestination, type Delivery } from '../../domain/delivery.js';
import { HoldpointError } from '../../domain/errors.js';
import { stillHolds } from '../../domain/plan/status.js';
import { Bot } from './bot.js';
import type { Click, Platform, Post } from './platform.js';
import { chatDeliverer } from './reporter.js';
import { closedLine } from './store.js';

export interface TerminalSetup {
  client: Client;
  actor: string;
  print(...lines: string[]): void;
  notify(notice: string): void;
}

/** The bot with a terminal for its chat. No worker can reach a terminal, so it reads the events itself. */
export class TerminalChat {
  private readonly client: Client;
  private readonly chat = randomBytes(6).toString('hex');
  private readonly folder = join(tmpdir(), `holdpoint-chat-${this.chat}`);
  private readonly platform: TerminalPlatform;
  private readonly deliverer: ReturnType<typeof chatDeliverer>;
  private readonly bot: Bot;
  private readonly followed: Delivery[] = [];
  private catchingUp: Promise<unknown> = Promise.resolve();
  private sampledAt = 0;
  private lines = 0;

  constructor({ client, actor, print, notify }: TerminalSetup) {
    this.client = client;
    this.platform = new TerminalPlatform(print, this.folder);
    this.deliverer = chatDeliverer(client, () => this.platform);
    const following = {
      destinationsFor: (subject: Subject) => {
        this.follow(subject);
        return [];
      },
      subscriptions: (): Promise<Subscription[]> => this.existing(),
    };
    // Whoever has this terminal has the config, and with it every command.
    const userOf = () => ({ name: actor, role: 'approve' as const });
    this.bot = new Bot({ client, platform: this.platform, following, userOf, notify });
  }

  /** `cursor` is the number of the last event to leave untold. */
  follow(subject: Subject, cursor = 0): void {
    const delivery: Delivery = {
      id: subject.id,
      subject,
      destination: chatDestination(this.platform.name, this.chat),
      cursor,
      memo: null,
      signal: new AbortController().signal,
      async remember(memo) {
        delivery.memo = memo;
      },
    };
    this.followed.push(delivery);
  }

  /** A button's number is a click, and anything else a message. Resolves once it is stored. */
  type(line: string): Promise<void> {
    const text = line.trim();
    const messageId = String(++this.lines);
    const event = { id: `${this.chat}/${messageId}`, user: 'you', chat: this.chat, messageId };
    const button = /^\d+$/.test(text) && this.platform.button(Number(text));
    return this.bot.receive(
      button ? { ...event, type: 'click', ...button } : { ...event, type: 'text', text, addressed: true },
    );
  }

  /** Prints what has happened since the last call. */
  catchUp(): Promise<void> {
    const done = this.catchingUp.then(async () => {
      const isDue = Date.now() - this.sampledAt >= this.deliverer.progressEveryMs;
      if (isDue) this.sampledAt = Date.now();
      for (const delivery of await this.existing()) {
        await (delivery.subject.kind === 'run' ? this.tellRun(delivery, isDue) : this.tellPlan(delivery, isDue));
      }
    });
    this.catchingUp = done.catch(() => {});
    return done;
  }

  /** Resolves once all that is followed has ended or needs a person, and has said so. */
  async rest(): Promise<void> {
    await this.bot.idle();
    for (const { subject } of await this.existing()) {
      if (subject.kind === 'run') await this.client.wait(subject.id);
      else await this.planRecorded(subject.id);
    }
    await this.catchUp();
  }

  /** Removes the files too, since they hold rows. */
  async close(): Promise<void> {
    await Promise.race([this.bot.idle(), sleep(3000, undefined, { ref: false })]);
    await this.catchingUp;
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** A plan comes to rest a moment before its workflow records the event. */
  private async planRecorded(id: string): Promise<void> {
    for (let tries = 0; tries < 100; tries += 1) {
      const view = await this.client.plan.wait(id);
      const { status } = (await latestEvent(this.client, { kind: 'plan', id })) ?? {};
      if (status && stillHolds(status, view)) return;
      await sleep(100);
    }
  }

  /** One is followed from just before its start, which may be refused. */
  private async existing(): Promise<Delivery[]> {
    const found: Delivery[] = [];
    for (const delivery of this.followed) {
      const { kind, id } = delivery.subject;
      try {
        await (kind === 'run' ? this.client : this.client.plan).events(id, delivery.cursor);
        found.push(delivery);
      } catch (error) {
        if (!(error instanceof HoldpointError && error.code === 'not_found')) throw error;
      }
    }
    return found;
  }

  private async tellRun(delivery: Delivery, isDue: boolean): Promise<void> {
    const { client, deliverer } = this;
    const { id } = delivery.subject;
    for (const event of await client.events(id, delivery.cursor)) {
      const view = await client.status(id);
      const isLatest = (await client.events(id, event.number)).length === 0;
      await deliverer.event(delivery, event, isLatest ? view : null);
      delivery.cursor = event.number;
    }
    const progress = isDue && (await client.progress(id));
    if (progress && progress.state === 'running') await deliverer.progress(delivery, progress);
  }

  private async tellPlan(delivery: Delivery, isDue: boolean): Promise<void> {
    const { plan } = this.client;
    const { id } = delivery.subject;
    const events = await plan.events(id, delivery.cursor);
    if (events.length === 0 && !isDue) return;
    const view = await plan.show(id);
    for (const event of events) {
      const isLatest = event === events.at(-1) && stillHolds(event.status, view);
      await this.deliverer.planEvent(delivery, event, isLatest ? view : null);
      delivery.cursor = event.number;
    }
    const step = view.steps.find(({ state }) => state === 'running')?.id ?? null;
    if (isDue && view.state === 'running') await this.deliverer.planProgress(delivery, { ...view, step });
  }
}

export async function latestEvent(client: Client, { kind, id }: Subject): Promise<RunEvent | PlanEvent | undefined> {
  let latest: RunEvent | PlanEvent | undefined;
  for (;;) {
    const last = (await (kind === 'run' ? client : client.plan).events(id, latest?.number)).at(-1);
    if (!last) return latest;
    latest = last;
  }
}

/** A chat on a screen. Buttons are numbered on through the whole session, so a number means only what it stood beside. */
export class TerminalPlatform implements Platform {
  readonly name = 'terminal';
  readonly prefix = '/';
  readonly editGapMs = 0;
  private readonly buttons: Pick<Click, 'messageId' | 'data'>[] = [];
  private readonly shown = new Map<string, string[]>();
  private files = 0;

  /** Files are written to `folder`. */
  constructor(
    private readonly print: (...lines: string[]) => void,
    private readonly folder: string,
  ) {}

  button(number: number): Pick<Click, 'messageId' | 'data'> | undefined {
    return this.buttons[number - 1];
  }

  async post(_: unknown, { heading, lines, buttons = [] }: Post): Promise<string> {
    const messageId = `bot-${this.shown.size + 1}`;
    // Long labels end the text under numbers of their own, which would clash with ours.
    const isSpelledOut = buttons.length > 0 && buttons.every(({ label }, index) => label.startsWith(`${index + 1}. `));
    const text = isSpelledOut ? lines.slice(0, -buttons.length - 1) : lines;
    const menu = buttons.map(({ label, data }, index) => {
      const whole = isSpelledOut ? lines.at(index - buttons.length)?.replace(/^\d+\. /, '') : label;
      return `  [${this.buttons.push({ messageId, data })}] ${whole}`;
    });
    this.shown.set(messageId, text);
    this.print('', ...(heading ? [heading] : []), ...text, ...(menu.length > 0 ? ['', ...menu] : []));
    return messageId;
  }

  /** A screen that scrolls cannot edit, so it prints what is new. */
  async edit(_: unknown, messageId: string, { lines }: Post): Promise<void> {
    const before = this.shown.get(messageId) ?? [];
    this.shown.set(messageId, lines);
    this.print(...lines.filter((line) => line !== '' && line !== closedLine && !before.includes(line)));
  }

  async upload(_: unknown, { name, content }: { name: string; content: string }): Promise<null> {
    const file = join(this.folder, `${++this.files}-${name}`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(file, content);
    this.print(`File: ${file}`);
    return null;
  }

  async answer(_: unknown, text?: string): Promise<void> {
    if (text) this.print(text);
  }
}
