import type { Job, JobInput, PlanSpec, PlanView, RunView } from '../../src/index.js';
import type { Random } from '../simulation/random.js';
import type { Operator } from './operator.js';
import type { Wish } from './oracle.js';
import type { Round } from './round.js';
import type { Point } from './schedule.js';
import { absent, type Shop } from './shop.js';

export interface Play {
  round: Round;
  operator: Operator;
  shop: Shop;
  random: Random;
}

export interface Workload {
  name: string;
  /** Besides those in the ledger, which all have. */
  points: Point[];
  play(play: Play): Promise<void>;
}

type Pace = NonNullable<Job['pace']>;
type Stock = 'stock' | 'stockForInsert' | 'stockForDelete';
type Say = (options: { messageId: string; onStored(): void }) => Promise<unknown>;

const raise = { set: { price: '{{ price | times: 1.1 }}' } };
const raised: Wish = ({ original }) => (original * 11) / 10;
const restored: Wish = ({ original }) => original;
const exclusionFrom = (wish: Wish) => ({
  text: "exclude grade = 'b'",
  wish: ((product) => (product.grade === 'b' ? restored : wish)(product)) as Wish,
});
const exclusion = exclusionFrom(raised);
const messages: { text: string; wish?: Wish }[] = [
  exclusion,
  { text: "set price = '{{ price | times: 1.2 }}'", wish: ({ original }) => (original * 12) / 10 },
  { text: 'pause' },
];

const paces: Pace[] = [{}, { batch: 10 }, { concurrency: 4 }];

const selection = ({ name }: Round) => ({ from: `shop.${name}`, where: "grade <> 'c'" });
const boundOf = ({ batch = 1, concurrency = 1 }: Pace) => batch * concurrency;

function expectState<T extends RunView | PlanView>(view: T, state: T['state']): T {
  if (view.state !== state) throw new Error(`It is ${view.state}, not ${state}: ${view.report.headline}`);
  return view;
}

const digestOf = (view: RunView | PlanView, state: (typeof view)['state']) =>
  expectState(view, state).awaiting?.digest ?? '';

async function start({ round, operator }: Play, job: JobInput): Promise<void> {
  const { client } = operator;
  await operator.insist(() => client.run(job, { id: round.name, detach: true, timeoutMs: 10_000 }));
  const digest = digestOf(await operator.attend(), 'awaiting_approval');
  await operator.insist((ids) => client.approve(round.name, { digest, ...ids }));
}

/** Stocks enough rows for some seconds of work. Up to 100, each is an activity of its own. */
async function stockFor(
  { round, shop, random }: Play,
  { batch = 1, concurrency = 1 }: Pace,
  stock: Stock = 'stock',
): Promise<void> {
  const isSmall = batch * concurrency === 1 && random.chance(0.3);
  const size = isSmall ? 12 : Math.max(120, 12 * batch * concurrency);
  await shop[stock](round.name, size);
  round.lingerMs = isSmall ? 100 : (1500 * batch * concurrency) / size;
}

/** Sends a message after some commits, and returns what rests on it. The bound holds until the caller answers that. */
async function interrupt<T extends RunView | PlanView>(play: Play, pace: Pace, attend: () => Promise<T>, say: Say) {
  const { round, operator, random } = play;
  const resting = attend();
  await Promise.race([resting, round.afterCommits(random.between(1, 8))]);
  let from = Number.POSITIVE_INFINITY;
  const onStored = () => {
    from = Math.min(from, Date.now() + 1);
  };
  await operator.insist(({ messageId }) => say({ messageId, onStored }));
  await resting;
  const paused = expectState(await attend(), 'paused');
  const pause = { from, to: Date.now(), bound: boundOf(pace) };
  round.pauses.push(pause);
  const run = 'steps' in paused ? paused.run : paused;
  if (run) await round.judgePause(run.counts);
  pause.to = Date.now();
  return paused;
}

async function correct(play: Play, pace: Pace, { text, wish }: (typeof messages)[number]): Promise<void> {
  const { round, operator } = play;
  const { client } = operator;
  const say: Say = (options) => client.say(round.name, text, options);
  const digest = digestOf(await interrupt(play, pace, () => operator.attend(), say), 'paused');
  if (wish) round.wishes.push(wish);
  await operator.insist((ids) => client.resume(round.name, { digest, accept: wish !== undefined, ...ids }));
}

async function startRaising(play: Play, pace: Pace): Promise<void> {
  const { round } = play;
  round.writers = [round.name];
  round.wishes.push(raised);
  await start(play, { select: selection(round), update: raise, pace });
}

async function update(play: Play, pace: Pace): Promise<void> {
  await stockFor(play, pace);
  await startRaising(play, pace);
  await correct(play, pace, play.random.pick(messages));
  expectState(await play.operator.attend(), 'completed');
}

async function undo(play: Play): Promise<void> {
  const { round, operator, random } = play;
  const pace = random.pick(paces);
  await stockFor(play, pace);
  const { lingerMs } = round;
  Object.assign(round, { isAim: false, lingerMs: 0 });
  await startRaising(play, pace);
  expectState(await operator.attend(), 'completed');
  await round.judgeSoFar();

  Object.assign(round, { isAim: true, lingerMs });
  await undoWithPause(play, pace);
}

async function undoWithPause(play: Play, pace: Pace): Promise<void> {
  const { round, operator } = play;
  const { client } = operator;
  await operator.insist(({ messageId }) => client.undo(round.name, { messageId, timeoutMs: 10_000 }));
  const digest = digestOf(await operator.attend(), 'paused');
  round.wishes.push(restored);
  await operator.insist((ids) => client.resume(round.name, { digest, accept: true, ...ids }));
  await correct(play, pace, { text: 'pause' });
  expectState(await operator.attend(), 'completed');
}

/** Inserts or deletes, leaves some rows out halfway, and undoes the rest. */
async function changeWholeRows(play: Play, stock: Stock, job: JobInput, wish: Wish): Promise<void> {
  const { round, operator, random } = play;
  const pace = random.pick(paces);
  await stockFor(play, pace, stock);
  round.writers = [round.name];
  round.wishes.push(wish);
  await start(play, { ...job, pace });
  await correct(play, pace, exclusionFrom(wish));
  expectState(await operator.attend(), 'completed');
  await round.judgeSoFar();
  await undoWithPause(play, pace);
}

function insert(play: Play): Promise<void> {
  const { from, where } = selection(play.round);
  const values = { product: '{{ id }}', price: '{{ price }}' };
  const job = { select: { from: `${from}_list`, where }, insert: { into: from, values } };
  return changeWholeRows(play, 'stockForInsert', job, ({ id }) => id * 100);
}

function deleteWithCascade(play: Play): Promise<void> {
  const job = { select: selection(play.round), delete: { cascade: true } };
  return changeWholeRows(play, 'stockForDelete', job, () => absent);
}

async function notify(play: Play, via: 'receipts' | 'blind' | 'api'): Promise<void> {
  const { round, operator, shop, random } = play;
  const concurrency = random.pick([1, 3]);
  await shop.stock(round.name, concurrency === 1 ? 8 : 24);
  round.lingerMs = 200;
  round.senders = [round.name];
  for (const { id, grade, original } of await shop.products(round.name)) {
    if (grade !== 'c') round.wanted.push({ to: `product${id}@${round.name}.test`, text: `It costs ${original}` });
  }
  const [to, text] = [`product{{ id }}@${round.name}.test`, 'It costs {{ price }}'];
  const action =
    via === 'api'
      ? { request: { via, method: 'POST' as const, path: '/notices', json: { to, text } } }
      : { send: { via, to, subject: text, text } };
  await start(play, { select: selection(round), ...action, pace: { concurrency } });
  expectState(await operator.attend(), 'completed');
}

function raiseAndTell(round: Round, pace: Pace, via: string): PlanSpec {
  const text = '{{ items.size }} prices are up';
  const mail = { via, to: `buyer{{ buyer }}@${round.name}.test`, subject: text, text };
  return {
    goal: 'Raise the prices and tell each buyer once',
    steps: [
      { id: 'find', tool: 'query', why: 'One fixed list', input: selection(round) },
      { id: 'raise', tool: 'bulk', why: 'Raise them', input: { select: { step: 'find' }, update: raise, pace } },
      { id: 'tell', tool: 'send', why: 'Tell them', input: { select: { step: 'raise', groupBy: 'buyer' }, ...mail } },
    ],
  };
}

/** Approves each thing that the plan asks about, up to and with this step. */
async function approveThrough({ operator }: Play, step: string): Promise<void> {
  for (let approved: string | null | undefined; approved !== step; ) {
    const plan = await operator.attendPlan();
    const digest = digestOf(plan, 'awaiting_approval');
    await operator.insist((ids) => operator.client.plan.approve(plan.id, { digest, ...ids }));
    approved = plan.awaiting?.step;
  }
}

async function plan(play: Play, change: 'correction' | 'rewind'): Promise<void> {
  const { round, operator, shop, random } = play;
  const plans = operator.client.plan;
  const id = round.name;
  const pace = random.pick<Pace>([{}, { batch: 10 }]);
  await stockFor(play, pace);
  const spec = raiseAndTell(round, pace, random.pick(['receipts', 'blind']));
  await operator.insist(() => plans.start(spec, { id, detach: true }));
  round.wishes.push(raised);
  await approveThrough(play, 'raise');
  if (change === 'correction') {
    const say: Say = (options) => plans.say(id, exclusion.text, options);
    const digest = digestOf(await interrupt(play, pace, () => operator.attendPlan(), say), 'paused');
    round.wishes.push(exclusion.wish);
    await operator.insist((ids) => plans.approve(id, { digest, ...ids }));
  } else {
    await approveThrough(play, 'tell');
    const digest = digestOf(await operator.attendPlan(), 'awaiting_acceptance');
    await round.judgeSoFar();
    round.wishes.push(restored);
    await operator.insist((ids) => plans.rewind(id, { to: 'find', undo: true, digest, ...ids }));
    await operator.attendPlan();
    await round.judgeSoFar();
    round.wishes.push(raised);
  }
  await approveThrough(play, 'tell');
  const digest = digestOf(await operator.attendPlan(), 'awaiting_acceptance');
  const { steps } = expectState(await operator.insist((ids) => plans.accept(id, { digest, ...ids })), 'accepted');

  const runsOf = (name: string) => {
    const step = steps.find((one) => one.id === name);
    return [...new Set([...(step?.traces ?? []).map(({ runId }) => runId), step?.run?.id ?? ''])];
  };
  [round.writers, round.senders] = [runsOf('raise'), runsOf('tell')];
  const last = round.wishes.at(-1) ?? raised;
  const buyers = (await shop.products(id))
    .filter((one) => one.grade !== 'c' && last(one) !== one.original)
    .map(({ buyer }) => buyer);
  for (const buyer of new Set(buyers)) {
    const size = buyers.filter((other) => other === buyer).length;
    round.wanted.push({ to: `buyer${buyer}@${id}.test`, text: `${size} prices are up` });
  }
}

const ofWrites: Point[] = ['intent', 'committed'];
const ofCalls: Point[] = ['call', 'taken', 'taken', 'answered'];

export const workloads: Workload[] = [
  { name: 'update', points: ofWrites, play: (play) => update(play, {}) },
  { name: 'batch', points: ofWrites, play: (play) => update(play, { batch: 10 }) },
  {
    name: 'concurrent',
    points: ofWrites,
    play: (play) => update(play, { concurrency: 4, batch: play.random.pick([1, 5]) }),
  },
  { name: 'undo', points: ofWrites, play: undo },
  { name: 'insert', points: ofWrites, play: insert },
  { name: 'delete', points: ofWrites, play: deleteWithCascade },
  { name: 'mail', points: ofCalls, play: (play) => notify(play, 'blind') },
  { name: 'receipts', points: ofCalls, play: (play) => notify(play, 'receipts') },
  { name: 'request', points: ofCalls, play: (play) => notify(play, 'api') },
  { name: 'plan', points: [...ofWrites, 'taken'], play: (play) => plan(play, 'correction') },
  { name: 'rewind', points: [...ofWrites, 'taken'], play: (play) => plan(play, 'rewind') },
];
