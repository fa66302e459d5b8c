import { describe, expect, it } from 'vitest';
import { startHttpApi } from '../../support/http-api.js';
import { startResend } from '../../support/mail-apis.js';
import { Mailing, plug, timing, useMailpit } from '../../support/mailing.js';
import { createProject, until } from '../../support/project.js';
import type { HoldPoint } from '../../support/project-hold.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';

const mailpit = useMailpit();

/** Each mailing has two items, and is stopped in its first. */
async function setUp() {
  const project = await createProject({
    orders: 2,
    worker: false,
    config: { timing: { ...timing, heartbeatTimeout: '3s' } },
  });
  const providers = {
    safe: await startHttpApi({ safe: true }),
    keyed: await startResend(),
    unsafe: await startSmtpProxy(mailpit(), { receipts: false }),
    receipts: await startSmtpProxy(mailpit()),
  };
  plug(project, providers);
  const mailingVia = (via: keyof typeof providers) => new Mailing(project, providers[via], { via, size: 2 });
  return { project, providers, mailingVia, worker: await project.spawnWorker() };
}

async function standAt(mailing: Mailing, point: HoldPoint | 'before' | 'after') {
  if (point === 'before' || point === 'after') {
    const hold = mailing.faults.hold(point, { to: mailing.to(1) });
    await mailing.start();
    await hold.reached;
    return hold.drop;
  }
  const hold = mailing.hold(1, point);
  await mailing.start();
  await hold.reached();
  return hold.release;
}

describe('kill -9', () => {
  // The state of the item, and how often its recipient got it.
  // `before` and `after` are at the provider. They come last, since a held call runs into its time-out.
  const outcomes = {
    intent: { safe: 'done 1', keyed: 'done 1', unsafe: 'done 1', receipts: 'done 1' },
    call: { safe: 'done 1', keyed: 'done 1', unsafe: 'unknown 0', receipts: 'unknown 0' },
    result: { safe: 'done 2', keyed: 'done 1', unsafe: 'unknown 1', receipts: 'done 1' },
    recorded: { safe: 'done 1', keyed: 'done 1', unsafe: 'done 1', receipts: 'done 1' },
    before: { safe: 'done 1', keyed: 'done 1', unsafe: 'unknown 0', receipts: 'unknown 0' },
    after: { safe: 'done 2', keyed: 'done 1', unsafe: 'unknown 1', receipts: 'done 1' },
  };

  it('around the intent, the call and the result repeats only what is safe, and loses nothing', async () => {
    const { project, providers, mailingVia, worker } = await setUp();
    const cases = [];
    for (const point of Object.keys(outcomes) as (keyof typeof outcomes)[]) {
      const standing = (Object.keys(providers) as (keyof typeof providers)[]).map(async (via) => {
        const mailing = mailingVia(via);
        return { point, via, mailing, letGo: await standAt(mailing, point) };
      });
      cases.push(...(await Promise.all(standing)));
    }
    await worker.kill();
    for (const { letGo } of cases) letGo();
    await project.startWorker();

    const found: Record<string, Record<string, string>> = {};
    for (const { point, via, mailing } of cases) {
      const { state, clean } = await mailing.wait();
      const [[first, second], received] = [await mailing.states(), await mailing.received()];
      found[point] = { ...found[point], [via]: `${first} ${received[0]}` };
      expect([second, received[1]], `${via} at ${point}`).toEqual(['done', 1]);
      expect([state, clean]).toEqual(first === 'done' ? ['completed', true] : ['needs_decision', false]);
    }
    expect(found).toEqual(outcomes);
  }, 600_000);
});

describe('a worker that is frozen past its time-out', () => {
  it('sends nothing that nobody asked for when it thaws, and reports what it had sent', async () => {
    const { project, providers, mailingVia, worker } = await setUp();
    providers.receipts.faults.receiptsHidden = true;
    const [unbegun, keyed, unsent, replaced, skipped, repeated, spared] = [
      mailingVia('unsafe'),
      mailingVia('keyed'),
      mailingVia('unsafe'),
      mailingVia('unsafe'),
      mailingVia('unsafe'),
      mailingVia('unsafe'),
      mailingVia('receipts'),
    ] as const;
    const late = [keyed, unsent, replaced, skipped, repeated, spared];
    await Promise.all([
      standAt(unbegun, 'intent'),
      ...[keyed, unsent, replaced].map((mailing) => standAt(mailing, 'call')),
      ...[skipped, repeated, spared].map((mailing) => standAt(mailing, 'result')),
    ]);
    worker.freeze();
    await project.startWorker();

    for (const mailing of [unbegun, keyed]) expect((await mailing.wait()).clean).toBe(true);
    expect((await unsent.wait()).state).toBe('needs_decision');
    expect((await unsent.items())[0]?.reason).toContain('attempt 1 has not returned');
    await spared.wait();
    providers.receipts.faults.receiptsHidden = false;
    await Promise.all([skipped.resolve('skip'), ...[replaced, repeated, spared].map((one) => one.resolve('repeat'))]);
    expect(await skipped.facts()).toContain('it can still land');

    project.releaseHolds();
    worker.thaw();
    for (const mailing of late) await until(async () => (await mailing.journal(1)).some((line) => line.late));
    await worker.stop();

    for (const mailing of [unbegun, keyed, replaced, skipped, spared]) {
      expect(await mailing.wait()).toMatchObject({ clean: true, counts: { done: 2 } });
      expect(await mailing.received()).toEqual([1, 1]);
      expect(await mailing.facts()).not.toContain('twice');
    }
    expect(await skipped.facts()).toContain('attempt 1 returned late: it happened');
    expect(await repeated.received()).toEqual([2, 1]);
    expect(await repeated.facts()).toContain('it has happened twice');
    expect(await unsent.wait()).toMatchObject({ state: 'completed', counts: { failed: 1, unknown: 0 } });
    expect(await unsent.received()).toEqual([0, 1]);
    expect((await unsent.retry()).clean).toBe(true);
    expect(await unsent.received()).toEqual([1, 1]);
  }, 600_000);
});
