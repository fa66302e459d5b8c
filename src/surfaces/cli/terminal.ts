import { createInterface, type Interface } from 'node:readline';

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

  /** Takes the prompt off the screen, so that a report can be printed. */
  clear(): void {
    if (this.closed) return;
    // Readline's own redraw knows how many rows a wrapped prompt took.
    this.readline.setPrompt('');
    this.readline.prompt(true);
    process.stdout.write('\r\x1b[K');
  }

  /** A later call takes the place of an earlier one that is still waiting. */
  read(): Promise<Input> {
    const input = this.typed.shift() ?? (this.closed ? 'closed' : undefined);
    if (input) return Promise.resolve(input);
    return new Promise((resolve) => {
      this.reader = resolve;
    });
  }

  /** Keeps further input for the next `read`. */
  stopReading(): void {
    this.reader = null;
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

/** One line from the user, or null for Ctrl-C and a closed terminal. */
export async function readLine(prompt: string): Promise<string | null> {
  const terminal = new Terminal();
  terminal.prompt(prompt);
  const input = await terminal.read();
  terminal.close();
  return typeof input === 'string' ? null : input.line;
}
