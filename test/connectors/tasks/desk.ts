/** What a call to the desk does in place of answering. It gets the call's effect, to have it or not. */
type Fault = (happen: () => number, signal: AbortSignal) => Promise<number> | number;

/** The outside service of the test tasks. Tests count effects here. */
export class Desk {
  /** What has happened, such as `put 3 red` and `take 3 red`. */
  readonly log: string[] = [];
  /** The key of every call, also of those that did nothing. */
  readonly keys: string[] = [];
  /** The labels that are on now, by their ticket. */
  readonly labels = new Map<number, string>();
  readonly ticketsByKey = new Map<string, number>();
  private readonly faults = new Map<string, Fault[]>();

  /** The next calls such as `put 3` meet these faults. */
  fail(call: string, ...faults: Fault[]): void {
    this.faults.set(call, faults);
  }

  /** The next such call waits before it has its effect. */
  hold(call: string): { reached: Promise<AbortSignal>; release(): void } {
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const reached = new Promise<AbortSignal>((resolve) => {
      this.fail(call, (happen, signal) => {
        resolve(signal);
        return released.then(happen);
      });
    });
    return { reached, release };
  }

  put(id: number, label: string, context: Call, honoursKey = false): Promise<number> {
    return this.call(`put ${id}`, context, () => {
      const known = honoursKey ? this.ticketsByKey.get(context.key) : undefined;
      if (known) return known;
      const ticket = this.log.push(`put ${id} ${label}`);
      this.labels.set(ticket, `${id} ${label}`);
      return ticket;
    });
  }

  take(id: number, ticket: number, context: Call): Promise<number> {
    return this.call(`take ${id}`, context, () => {
      if (this.labels.has(ticket)) this.log.push(`take ${this.labels.get(ticket)}`);
      this.labels.delete(ticket);
      return ticket;
    });
  }

  get on(): string[] {
    return [...this.labels.values()].sort();
  }

  private async call(name: string, { key, signal }: Call, effect: () => number): Promise<number> {
    this.keys.push(key);
    const happen = (): number => {
      const ticket = effect();
      this.ticketsByKey.set(key, ticket);
      return ticket;
    };
    const fault = this.faults.get(name)?.shift();
    return fault ? fault(happen, signal) : happen();
  }
}

type Call = { key: string; signal: AbortSignal };

export const loseAnswer: Fault = (happen) => {
  happen();
  throw new Error('socket hang up');
};

// The tasks file gets a copy of this module of its own, so the two meet on the global object.
const shared = Symbol.for('holdpoint.test.desk');
export const desk = (): Desk => Reflect.get(globalThis, shared);

export function newDesk(): Desk {
  Reflect.set(globalThis, shared, new Desk());
  return desk();
}
