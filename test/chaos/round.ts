import type { Counts } from '../../src/index.js';
import type { StoredMail } from '../support/mailpit.js';
import { countsOfRows, type Delivery, judgeCounts, judgeDeliveries, judgeRows, type Wish } from './oracle.js';
import type { Stage } from './stage.js';
import type { Finding, Verdict } from './verdict.js';

interface Pause {
  from: number;
  to: number;
  bound: number;
}

/** One play of a workload: what the operator has asked for in it, against what the target has. */
export class Round {
  /** Also that of its table, its run or plan, and its recipients' domain. */
  readonly name: string;
  readonly workload: string;
  readonly beganAt = Date.now();
  /** False while it only prepares what its workload is about. */
  isAim = true;
  /** How long each write or call is held at its worst point, so that faults aimed at others find it there too. */
  lingerMs = 0;
  readonly wishes: Wish[] = [];
  readonly pauses: Pause[] = [];
  readonly wanted: Delivery[] = [];
  /** The ids of its runs that write, and of those that send. */
  writers: string[] = [];
  senders: string[] = [];
  onCommit = () => {};
  readonly checked = { writes: 0, deliveries: 0 };
  private readonly stage: Stage;
  private readonly verdict: Verdict;

  constructor(workload: string, number: number, stage: Stage, verdict: Verdict) {
    this.name = `${workload}${number}`;
    this.workload = workload;
    this.stage = stage;
    this.verdict = verdict;
  }

  afterCommits(count: number): Promise<void> {
    let left = count;
    return new Promise((resolve) => {
      this.onCommit = () => void (--left === 0 && resolve());
    });
  }

  async deliveries(): Promise<Delivery[]> {
    const { mailpit, providers } = this.stage;
    const domain = `@${this.name}.test`;
    const found = await fetch(`${mailpit.url}/api/v1/search?limit=10000&query=to:${domain}`);
    const { messages } = (await found.json()) as { messages: StoredMail[] };
    return [
      ...messages.flatMap(({ To, Subject }) => (To ?? []).map(({ Address }) => ({ to: Address, text: Subject }))),
      ...providers.api.effects.map(({ json }) => json as Delivery).filter(({ to }) => to.endsWith(domain)),
    ];
  }

  /** What a paused run says must be true as well, although its rows are not yet as wished. */
  async judgePause(counts: Counts): Promise<void> {
    const atTarget = countsOfRows(await this.stage.shop.products(this.name));
    this.note(judgeCounts(`pause ${this.pauses.length}`, [counts], atTarget, ['pending', 'excluded']));
    await this.judgeStops();
  }

  /** For when all that was wished so far is through, so that a later wish cannot hide one that was never met. */
  async judgeSoFar(): Promise<void> {
    this.note(judgeRows(await this.stage.shop.products(this.name), this.wishes));
  }

  /** A second copy is harm at once, however the round goes on. */
  async judgeRepeats(): Promise<void> {
    this.note(judgeDeliveries(await this.deliveries(), this.wanted).filter(({ harm }) => harm === 'duplicates'));
  }

  async judge(countsOf: (runId: string) => Promise<Counts>): Promise<void> {
    const [products, got] = await Promise.all([this.stage.shop.products(this.name), this.deliveries()]);
    this.checked.writes = products.flatMap(({ written }) => written).length;
    this.checked.deliveries = got.length;
    this.note([...judgeRows(products, this.wishes), ...judgeDeliveries(got, this.wanted)]);
    await this.judgeStops();

    const untouched = products.filter(({ grade, written }) => grade !== 'c' && written.length === 0);
    const rows = { ...countsOfRows(products), excluded: untouched.length };
    // A step that runs again after a rewind lists what has gone out as duplicates.
    const sent = { done: got.length, duplicate: (this.senders.length - 1) * this.wanted.length };
    for (const [runs, atTarget] of [[this.writers, rows] as const, [this.senders, sent] as const]) {
      if (runs.length > 0)
        this.note(judgeCounts(runs.join(' and '), await Promise.all(runs.map(countsOf)), atTarget, []));
    }
  }

  note(findings: Finding[]): void {
    for (const finding of findings) this.verdict.note({ ...finding, subject: `${this.name}, ${finding.subject}` });
  }

  private async judgeStops(): Promise<void> {
    for (const [index, { from, to, bound }] of this.pauses.entries()) {
      const writes = await this.stage.shop.writesBetween(this.name, from, to);
      if (writes <= bound) continue;
      const detail = `was followed by ${writes} writes, with a bound of ${bound}`;
      this.note([
        { harm: 'writes past the stop bound', subject: `message ${index + 1}`, detail, count: writes - bound },
      ]);
    }
  }
}
