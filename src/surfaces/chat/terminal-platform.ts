import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { closedLine } from './memory.js';
import type { Click, Platform, Post } from './platform.js';

/** A chat on a screen. Buttons are numbered on through the whole session, so a number means only what it stood beside. */
export class TerminalPlatform implements Platform {
  readonly name = 'terminal';
  readonly prefix = '/';
  readonly editGapMs = 0;
  private readonly print: (...lines: string[]) => void;
  private readonly folder: string;
  private readonly buttons: Pick<Click, 'messageId' | 'data'>[] = [];
  private readonly shown = new Map<string, string[]>();
  private files = 0;

  /** Files are written to `folder`. */
  constructor(print: (...lines: string[]) => void, folder: string) {
    this.print = print;
    this.folder = folder;
  }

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
