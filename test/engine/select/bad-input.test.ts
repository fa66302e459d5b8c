import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import type { Client } from '../../../src/client.js';
import { moveOrders, useProject } from '../../support/project.js';

const select = (more: object) => ({ select: { ...moveOrders.select, ...more } });
const set = (fields: object) => ({ update: { set: fields } });

describe('bad input', () => {
  const project = useProject({ orders: 3 });
  afterEach(() => void vi.unstubAllEnvs());

  async function expectRefusal(attempt: (client: Client) => Promise<unknown>, message: RegExp, code = 'bad_input') {
    const { client, shop } = project;
    const before = [await client.runs(), await client.stats(), await shop.writes()];
    await expect(attempt(client)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect([await client.runs(), await client.stats(), await shop.writes()]).toEqual(before);
  }
  const run =
    (part: object, options = {}) =>
    (client: Client) =>
      client.run({ ...moveOrders, ...part }, { yes: true, ...options });

  it.each([
    ['an unknown connection', select({ from: 'shoe.orders' }), /^select\.from: .*no connection "shoe"/],
    ['an unknown table', select({ from: 'shop.ordres' }), /^select\.from: .*ordres/],
    ['an unknown field in the filter', select({ where: "custmer = 'ACME'" }), /^select\.where: .*custmer/],
    ['an unknown field to set', set({ adress: 'x' }), /^update\.set\.adress: .*no field "adress"/],
    ['an unknown field in a template', set({ note: '{{ colour }}' }), /^update\.set\.note: .*colour/],
    ['an unknown key', select({ key: 'number' }), /^select\.key: .*no field "number"/],
    ['an unknown setting', { paec: {} }, /paec/],
    ['an unknown run', { select: { run: 'gone' } }, /^select\.run: There is no run "gone"/, 'not_found'],
    ['a missing filter', { select: { from: 'shop.orders' } }, /select: give `where`/],
    ['an empty filter', select({ where: ' ' }), /^select\.where: .*empty/],
    ['a broken condition', select({ where: "customer = 'ACME" }), /^select\.where: /],
    ['a missing parameter', select({ where: 'customer = :who' }), /^select\.where: .*who/],
    ['a broken template', set({ note: '{{ id | shout }}' }), /^update\.set\.note: .*shout/],
    ['a key that is not unique', select({ key: 'status' }), /^select\.key: .*not unique/],
    ['a key that is null', select({ key: 'note' }), /^select\.key: .*is null/],
    ['a change of the key', set({ id: 9 }), /^update\.set\.id: .*part of the key/],
    ['bounds that cross', { expect: { min: 2, max: 1 } }, /^expect: min is above max/],
  ] as [string, object, RegExp, string?][])('a job with %s', (_, part, message, code) =>
    expectRefusal(run(part), message, code),
  );

  it('a job file that is no YAML', async () => {
    const file = join(project.directory, 'job.yaml');
    writeFileSync(file, 'select:\n  from: shop.orders\n  where: "unclosed\nupdate: {}\n');
    await expectRefusal((client) => client.run(file), /job\.yaml:\d+/);
  });

  it('a stray parameter or an id that cannot be one', async () => {
    await expectRefusal(run({}, { params: { who: 'x' } }), /no parameter "who"/);
    await expectRefusal(run({}, { id: '../up' }), /cannot be a run's id/);
  });

  it.each([
    [{ readOnly: true }, {}, /shop is readOnly/],
    [{ tables: ['customers'] }, {}, /^select\.from: .*does not list the table orders/],
    [{ tables: ['orders'] }, select({ with: { b: { from: 'shop.customers', match: { id: 'id' } } } }), /customers/],
    [{ writable: ['note'] }, {}, /^update\.set\.address: .*does not list address/],
  ])('a job against the guard %j', async (guard, part, message) => {
    project.configure({ shop: guard });
    await expectRefusal(run(part), message);
  });

  it('a correction that does not fit, or goes past a guard', async () => {
    project.configure({ shop: { writable: ['address'] } });
    const { id } = await project.client.run(moveOrders, { id: project.newId(), yes: true });
    await expectRefusal((client) => client.amend(id, {}), /needs something/);
    await expectRefusal((client) => client.amend(id, { exclude: 'colour = 1' }), /^exclude: .*colour/);
    await expectRefusal((client) => client.amend(id, { set: { note: 'x' } }), /does not list note/);
    await expectRefusal((client) => client.undo(id, { where: '', yes: true }), /empty/);
    await expectRefusal((client) => client.say(id, ' \n'), /empty/);
    await expectRefusal((client) => client.say(id, 'é'.repeat(33_000)), /65,536 bytes/);

    await project.client.say(id, "set note = 'x'");
    const paused = await project.client.wait(id);
    expect(paused.proposal).toBeNull();
    expect(paused.report.facts.join()).toContain('does not list note');
  });

  it('a command that the state does not allow', async () => {
    const { id, awaiting } = await project.client.run(moveOrders, { id: project.newId() });
    const digest = awaiting?.digest ?? '';
    await expectRefusal((client) => client.resume(id), /is awaiting approval: only a paused/, 'refused');
    await expectRefusal((client) => client.undo(id), /nothing to undo/, 'refused');
    await expectRefusal((client) => client.resume(id, { accept: true }), /needs the digest/);
    await expectRefusal(run({ select: { run: id } }), /once it is completed or aborted/);
    await project.client.approve(id, { digest });
    await project.client.wait(id);
    await expectRefusal((client) => client.approve(id, { digest }), /is completed/, 'refused');
    await expectRefusal((client) => client.abort(id), /already ended/, 'refused');
    await expectRefusal((client) => client.retry(id), /no item has failed/, 'refused');
  });

  it('a filter or a page size that would list the wrong thing', async () => {
    const { id } = await project.client.run(moveOrders, { id: project.newId(), yes: true });
    const misspelt = 'Done' as never;
    await expectRefusal((client) => client.itemPage(id, { state: misspelt }), /^state: /);
    await expectRefusal((client) => client.itemPage(id, { limit: -1 }), /^limit: /);
    await expectRefusal((client) => client.runs({ state: misspelt }), /^state: /);
  });

  it.each(['status', 'wait', 'resume', 'abort', 'retry', 'undo', 'itemPage', 'events'] as const)(
    '%s of a run that does not exist',
    (method) => expectRefusal((client) => client[method]('gone'), /no run "gone"/, 'not_found'),
  );

  it('a local ledger in CI gets a warning', async () => {
    const warnings = async (ci: string) => {
      vi.stubEnv('CI', ci);
      await project.client.run(moveOrders, { id: project.newId() });
      return project.notices.filter((notice) => notice.includes('Undo and the duplicate guard go with the runner'));
    };
    expect(await warnings('')).toHaveLength(0);
    expect(await warnings('true')).toHaveLength(1);
  });
});
