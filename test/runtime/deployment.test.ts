import { existsSync } from 'node:fs';
import { afterAll, describe, expect, inject, it } from 'vitest';
import { cancelledIds, createProject, dialects, moveOrders, range } from '../support/project.js';
import { makeCertificates, startSecureProxy } from './secure-proxy.js';

describe.runIf(dialects.includes('postgres'))('an external Temporal, a PostgreSQL ledger and two workers', () => {
  it('play the story, and either worker can finish it alone', { timeout: 300_000 }, async () => {
    const config = { timing: { heartbeatTimeout: '1s', retryInterval: '20ms' } };
    const project = await createProject({ target: 'postgres', worker: false, config });
    const first = await project.spawnWorker();
    const hold = project.hold(20, 'commit');
    const last = project.hold(39);
    const id = await project.start();
    await hold.reached();
    await project.spawnWorker();
    await first.kill();
    await project.spawnWorker();

    await last.reached();
    await project.client.say(id, 'that should have excluded cancelled orders');
    last.release();
    const ended = await project.accept(await project.client.wait(id));
    expect(ended).toMatchObject({ clean: true, counts: { done: 35, undone: 6 } });
    expect(await project.shop.writes()).toEqual([...range(1, 38), ...[...cancelledIds].reverse(), 39, 40, 41]);
    expect(existsSync(project.stateDirectory)).toBe(false);
  });
});

describe('Temporal behind TLS', () => {
  // A worker needs its proxy until it has stopped.
  const proxies: { close(): void }[] = [];
  afterAll(() => {
    for (const proxy of proxies) proxy.close();
  });
  const trust = { ca: 'ca.pem', serverName: 'server.test' };

  async function behindProxy(apiKey?: string) {
    const project = await createProject({ orders: 2, worker: false });
    makeCertificates(project.directory);
    const proxy = await startSecureProxy(inject('temporalAddress'), project.directory, apiKey);
    proxies.push(proxy);
    const use = (temporal: object) =>
      project.configure({ config: { temporal: { address: proxy.address, ...temporal } } });
    return { project, use };
  }

  it.each([
    ['an API key', 'right-key', { apiKey: 'right-key', tls: trust }],
    ['a client certificate', undefined, { tls: { ...trust, cert: 'client.pem', key: 'client.key' } }],
  ])('serves client and worker with %s', async (_, apiKey, settings) => {
    const { project, use } = await behindProxy(apiKey);
    use(settings);
    await project.startWorker();
    const { id } = await project.client.run(moveOrders, { id: project.newId(), yes: true });
    expect(await project.client.undo(id, { yes: true })).toMatchObject({ clean: true });
    expect(await project.shop.writes()).toEqual([1, 2, 2, 1]);
    expect(project.notices.filter((notice) => !notice.includes('CI is set'))).toEqual([]);
  });

  it('names a wrong key as the cause without showing it, and takes the right one once it is set', async () => {
    const { project, use } = await behindProxy('right-key');
    use({ apiKey: 'mistyped-key', tls: trust });
    const error = await project.client.run(moveOrders).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'unreachable', message: expect.stringContaining('wrong API key') });
    expect(error.message).not.toContain('mistyped-key');
    expect(await project.client.runs()).toEqual([]);

    use({ apiKey: 'right-key', tls: trust });
    await project.startWorker();
    expect(await project.client.run(moveOrders, { id: project.newId(), yes: true })).toMatchObject({ clean: true });
  });
});
