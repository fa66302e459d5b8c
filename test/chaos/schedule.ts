import { Random } from '../simulation/random.js';

export const points = {
  intent: 'between the intent and the commit',
  committed: 'between the commit and its record',
  call: 'between the last check and the call',
  taken: 'taken by the provider, not answered',
  answered: 'between the answer and its record',
  recording: 'inside a ledger transaction',
  recorded: 'recorded, and Temporal not told',
};
export type Point = keyof typeof points;

/** How many of every twenty faults are of each kind. */
const shares = {
  'worker killed': 7,
  'worker frozen': 5,
  'Temporal killed': 1,
  'ledger restarted, immediate': 3,
  'ledger restarted, fast': 1,
  'target restarted, immediate': 2,
  'target restarted, fast': 1,
};
export type Kind = keyof typeof shares;
export const kinds = Object.keys(shares) as Kind[];

export interface Fault {
  kind: Kind;
  workload: string;
  /** It waits for its workload, however long that takes, and no other fault comes before it. */
  insists?: boolean;
  point: Point;
  /** How often the workload passes the point unharmed first. */
  skip: number;
  /** How long a server stays down, or a worker stays frozen once a successor has taken over. */
  lastsMs: number;
}

/** Longer than PostgreSQL lets a frozen worker keep its locks. */
const longFreezeMs = 11_000;

/** Draws every option once before it repeats any, so that a short schedule is as mixed as a long one. */
function deckOf<T>(options: readonly T[], random: Random): () => T {
  const left: T[] = [];
  return () => {
    if (left.length === 0) left.push(...options);
    return left.splice(random.between(0, left.length - 1), 1)[0] as T;
  };
}

export function scheduleOf(seed: number, count: number, workloads: { name: string; points: Point[] }[]): Fault[] {
  const random = new Random(seed);
  const nextKind = deckOf(
    kinds.flatMap((kind) => Array<Kind>(shares[kind]).fill(kind)),
    random,
  );
  const aims = workloads.map(({ name, points: own }) => ({
    name,
    writesRows: own.includes('intent'),
    nextPoint: deckOf<Point>([...own, ...own, 'recording', 'recorded'], random),
  }));
  const nextAim = deckOf(aims, random);
  const nextWriter = deckOf(
    aims.filter(({ writesRows }) => writesRows),
    random,
  );
  const faults = Array.from({ length: count }, (): Fault => {
    const kind = nextKind();
    // Only a write has work in flight at the target.
    const hitsTarget = kind.startsWith('target');
    const { name, nextPoint } = hitsTarget ? nextWriter() : nextAim();
    const point = hitsTarget ? 'intent' : nextPoint();
    const freezeMs = random.chance(0.15) ? longFreezeMs : random.between(0, 2000);
    const lastsMs = kind === 'worker frozen' ? freezeMs : random.between(0, 500);
    return { kind, workload: name, point, skip: random.between(0, 3), lastsMs };
  });
  // The worst fault of all comes first in every run.
  const firstKill = faults.find(({ kind }) => kind === 'worker killed');
  if (firstKill) Object.assign(firstKill, { workload: 'mail', insists: true, point: 'taken', skip: 0 });
  return faults;
}
