import { createInterface, type Interface } from 'node:readline';
import type { NoWorker } from '../../domain/no-worker.js';
import { print } from './output.js';

export type Input = { line: string } | 'ctrl-c' | 'closed';

/** One prompt line whose text may change while the user types behind it. */
export class Terminal {
  private readonly readline: Interface;
  private readonly typed: Input[] = [];
  private reader: ((input: Input) => void) | null = null;
  private closed = false;

  constructor() {
    this.readline = createInterface({ input: process.stdin, output: process.stdout, prompt: '' });
    this.readline.on('line', (line) => {
      this.readline.setPrompt('');
      this.receive({ line });
    });
    this.readline.on('SIGINT', () => {
      this.eraseLine();
      this.receive('ctrl-c');
    });
    this.readline.on('close', () => {
      this.closed = true;
      this.receive('closed');
    });
  }

  /** Whether the user has begun a line, or entered one that nobody has read. */
  get hasInput(): boolean {
    return (
      !this.closed &&
      (this.readline.line.trim() !== '' ||
        this.typed.some((input) => typeof input !== 'string' && input.line.trim() !== ''))
    );
  }

  prompt(text: string): void {
    if (this.closed) return;
    const moved = this.readline.getPrompt() !== text;
    this.readline.setPrompt(text);
    if (moved) this.readline.prompt(true);
  }

  print(...lines: string[]): void {
    this.clear();
    print(...lines);
  }

  /** Takes the prompt off the screen, so that a report can be printed. */
  private clear(): void {
    if (this.closed) return;
    // Readline's own redraw knows how many rows a wrapped prompt took.
    this.readline.setPrompt('');
    this.readline.prompt(true);
    process.stdout.write('\r\x1b[K');
  }

  /** A later call takes the place of an earlier one that is still waiting. */
  private read(): Promise<Input> {
    const input = this.typed.shift() ?? (this.closed ? 'closed' : undefined);
    if (input) return Promise.resolve(input);
    return new Promise((resolve) => {
      this.reader = resolve;
    });
  }

  ask(prompt: string): Promise<Input> {
    this.prompt(prompt);
    return this.read();
  }

  /** Shows progress until `wait` returns or the user enters something. Later input is kept for the next `read`. */
  follow<Sample extends { noWorker: NoWorker | null }, View>(
    wait: (options: { signal: AbortSignal; onProgress(sample: Sample): void }) => Promise<View>,
    lineOf: (sample: Sample) => string | false,
  ): Promise<View | Input> {
    const leave = new AbortController();
    const onProgress = (sample: Sample): void => {
      if (leave.signal.aborted) return;
      if (sample.noWorker) this.print(sample.noWorker.message);
      const line = lineOf(sample);
      if (line) this.prompt(`${line} > `);
    };
    return Promise.race([wait({ signal: leave.signal, onProgress }), this.read()]).finally(() => {
      this.reader = null;
      leave.abort();
    });
  }

  /** Words typed before a report is shown are no answer to it, but a message. Empty if the user drops it. */
  async finishMessage(): Promise<string> {
    const input = await this.ask('Finish your message, or Ctrl-C to drop it: ');
    return typeof input === 'string' ? '' : input.line;
  }

  /** Forgets what was typed so far: it cannot answer a question that has not been shown yet. */
  discardInput(): void {
    this.eraseLine();
    this.typed.length = 0;
  }

  /** The next key pressed, '' after the time-out, or null for Ctrl-C and a closed terminal. */
  async key(question: string, timeoutMs: number): Promise<string | null> {
    this.prompt(question);
    const key = await new Promise<string>((resolve) => {
      const finish = (pressed = ''): void => {
        clearTimeout(timer);
        process.stdin.off('keypress', finish);
        resolve(pressed);
      };
      const timer = setTimeout(finish, timeoutMs);
      process.stdin.on('keypress', finish);
    });
    const withdrawn = this.closed || this.typed.includes('ctrl-c');
    this.discardInput();
    this.clear();
    return withdrawn ? null : key.toLowerCase();
  }

  close(): void {
    this.clear();
    this.readline.close();
  }

  private eraseLine(): void {
    if (this.closed) return;
    this.readline.write(null, { ctrl: true, name: 'e' });
    this.readline.write(null, { ctrl: true, name: 'u' });
  }

  private receive(input: Input): void {
    const { reader } = this;
    this.reader = null;
    if (reader) reader(input);
    else this.typed.push(input);
  }
}

export function withTerminal<T>(work: (terminal: Terminal) => Promise<T>): Promise<T> {
  const terminal = new Terminal();
  return work(terminal).finally(() => terminal.close());
}

/** One line from the user, or null for Ctrl-C and a closed terminal. */
export async function readLine(prompt: string): Promise<string | null> {
  const input = await withTerminal((terminal) => terminal.ask(prompt));
  return typeof input === 'string' ? null : input.line;
}

export async function agrees(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await readLine(`${question} [y/N] `))?.trim() ?? '');
}
