import { describe, expect, it } from 'vitest';
import { connect } from '../../src/runtime/connect.js';
import { withHints } from '../../src/surfaces/cli/hints.js';
import { ordersWhere, Planned, step } from '../support/planning.js';
import { range, useProject } from '../support/project.js';
import { api, tokens, useServer } from '../surfaces/api/server.js';

const bytesOf = (view: unknown) => Buffer.byteLength(JSON.stringify(view));
const long = '語'.repeat(15_000);

describe('the size of a status', () => {
  const project = useProject({ orders: 12, config: { api } });
  const server = useServer(project);
  const remote = () => connect({ server: server.url, token: tokens.vic.token });
  const select = ordersWhere('id <= 12');

  it('is bounded over long values, which are written, listed and approved whole', async () => {
    const { client, shop } = project;
    await shop.exec(`update orders set note = '${long}'`);
    const view = await client.run({ select, update: { set: { note: '{{ note }}!' } } }, { id: project.newId() });
    const full = await (await remote()).status(view.id, { full: true });
    expect(bytesOf(full)).toBeGreaterThan(900_000);
    expect(bytesOf(view)).toBeLessThanOrEqual(64_000);
    expect(view).toMatchObject({ shortened: true, awaiting: full.awaiting, report: { choices: full.report.choices } });
    expect(view.report.facts.at(-1)).toBe('Long values and lists are cut here.');
    expect(withHints(view).report.facts.at(-1)).toContain(`holdpoint status ${view.id} --full`);
    const [list] = view.report.lists;
    expect(list?.first.map(({ key }) => key)).toEqual(range(1, 10).map(String));
    expect(list?.first[0]?.after?.note).toMatch(/^語+… \(cut from 15,001\)$/);
    expect((await client.itemPage(view.id)).items[0]?.after).toEqual({ note: `${long}!` });

    await client.approve(view.id, { digest: view.awaiting?.digest ?? '' });
    expect(await client.wait(view.id)).not.toHaveProperty('shortened');
    expect(await shop.ids(`note = '${long}!'`)).toEqual(range(1, 12));
  });

  it('is bounded over many fields and long keys, and shows no key cut', async () => {
    const { client, shop } = project;
    const fields = range(1, 300).map((number) => `field_${number}`);
    await shop.exec(`create table wide (id text primary key, ${fields.map((field) => `${field} text`)});
      insert into wide (id) select id || '${'k'.repeat(8000)}' from orders`);
    const set = Object.fromEntries(fields.map((field) => [field, 'x'.repeat(50)]));
    const view = await client.run({ select: { from: 'shop.wide', all: true }, update: { set } }, { dryRun: true });
    expect(bytesOf(view)).toBeLessThanOrEqual(64_000);
    expect(view.report.lists[0]?.first[0]?.key).toMatch(/^\d+k{8000}$/);
  });

  it('is bounded over many and long messages, and keeps the latest with what it would change', async () => {
    const { client } = project;
    const { id } = await client.run({ select, update: { set: { note: 'x' } } }, { id: project.newId() });
    for (const number of range(1, 90)) await client.say(id, `${number} ${long}`, { storeOnly: true });
    await client.say(id, 'the last word');
    const view = await client.wait(id);
    expect(bytesOf(view)).toBeLessThanOrEqual(64_000);
    expect(view.report.facts.join('\n')).toMatch(/lines are cut.*the last word/s);
    expect((await client.history(id)).messages[44]?.text).toBe(`45 ${long}`);
  });

  it('is bounded over the inputs and outputs of a plan, whose steps all stay', async () => {
    await project.shop.exec(`update orders set note = '${long}'`);
    const questions = range(1, 40).map((number) => step(`ask${number}`, 'ask', { question: long }));
    const plan = await Planned.start(project, [step('find', 'query', select), ...questions]);
    const view = await plan.through('plan');
    expect(view).toMatchObject({ shortened: true, awaiting: { step: 'ask1' }, steps: { length: 41 } });
    expect(bytesOf(view)).toBeLessThanOrEqual(200_000);
    expect(view.steps[0]?.input).toEqual(select);

    const full = await (await remote()).plan.show(plan.id, { full: true });
    expect(full).toMatchObject({ awaiting: view.awaiting, report: { choices: view.report.choices } });
    expect(full.steps[40]?.input).toEqual({ question: long });
    // The page edits a step's input from this.
    expect((await server.get('vic', `/plans/${plan.id}/steps/${view.steps[40]?.number}`)).body.input).toEqual({
      question: long,
    });
  });
});
