import { describe, expect, it } from 'vitest';
import type { RunView } from '../../../src/client.js';
import { startHttpApi } from '../../support/http-api.js';
import { mailingThrough } from '../../support/mailing.js';
import { find, move, Planned } from '../../support/planning.js';
import { dialects, moveOrders, range, until, useProject } from '../../support/project.js';

const german = 'Halt, die stornierten Bestellungen sollten nicht dabei sein';
const texts = ({ suggestions }: Pick<RunView, 'suggestions'>) => suggestions.map(({ text }) => text);
const facts = ({ report }: RunView) => report.facts.join('\n');

describe('talking to a run of 10 orders, of which 3 and 8 are cancelled', () => {
  const project = useProject({ orders: 10, ledger: dialects.at(-1) });
  const say = (id: string, text: string, client = project.client) => client.say(id, text).then(() => client.wait(id));
  const translate = () =>
    project.shop.exec("update orders set status = 'gelöscht und storniert' where id in (3, 8); delete from writes");

  it('suggests, binds a pick to what was shown, and keeps picked and pointed values from Temporal', async () => {
    await translate();
    const paused = await project.interruptAt(5, german);
    const { id, awaiting, suggestions } = paused;
    const text = "exclude status = 'gelöscht und storniert'";
    expect(paused.proposal).toBeNull();
    expect(suggestions[0]).toEqual({ text, label: 'Leave out where status is gelöscht und storniert', items: 2 });

    const asked = await say(id, 'how far are you?');
    expect(facts(asked)).toContain('So far: 4 of 10 done, and 6 to go.');
    expect(asked.suggestions).toEqual(suggestions);
    await expect(project.client.say(id, text, { digest: awaiting?.digest })).rejects.toMatchObject({ code: 'stale' });

    await project.client.say(id, text, { digest: asked.awaiting?.digest });
    const proposed = await project.client.wait(id);
    expect(proposed).toMatchObject({ suggestions: [], proposal: { impact: { undo: 1, drop: 1 } } });
    expect(facts(proposed)).toContain(german);
    expect(facts(proposed)).not.toMatch(/Not understood|how far/);
    expect(await project.shop.writes()).toEqual(range(1, 4));
    await project.accept(await project.client.point(id, { action: 'exclude', at: { field: 'status', key: '3' } }));
    expect(await project.shop.moved()).toEqual([1, 2, 4, 5, 6, 7, 9, 10]);

    const history = await project.temporal.workflow.getHandle(id).fetchHistory();
    const payloads = JSON.stringify(history.events).match(/"data":"[^"]*"/g) ?? [];
    const stored = payloads.map((payload) => Buffer.from(payload.slice(8, -1), 'base64').toString()).join();
    expect(stored).toContain(german);
    expect(stored).not.toContain('gelöscht');
  });

  it('replaces, withdraws and asks, and acts on none of it', async () => {
    const { id } = await project.interruptAt(5, 'exclude id = 1');
    await say(id, "only status = 'cancelled'");
    await say(id, 'sorry, only open');
    // Reading the messages once more must not change what they meant.
    const replaced = await say(id, 'ok');
    expect(facts(replaced)).toContain("Correction: exclude id = 1; then keep only status = 'open'");
    expect(replaced.report.choices[0]?.command.type).toBe('accept');
    expect(facts(await say(id, 'never mind', project.client.as('ben')))).toContain('then keep only');
    expect(facts(await say(id, 'never mind'))).toMatch(/Correction: exclude id = 1$/m);
    expect(facts(await say(id, 'instead exclude id = 2'))).toMatch(/Correction: exclude id = 2$/m);

    const asked = await say(id, 'undo');
    expect(asked.proposal?.impact).toMatchObject({ undo: 1, drop: 0 });
    expect(asked.suggestions).toMatchObject([{ text: 'never mind' }, { text: 'undo all', items: 4 }]);
    expect(await say(id, 'never mind')).toMatchObject({ state: 'paused', proposal: null, suggestions: [] });

    const aborting = await say(id, 'abort');
    expect(aborting.report.choices.map(({ command }) => command.type)).toEqual(['abort', 'resume']);
    const going = await say(id, 'go on');
    expect(going.report.choices.map(({ command }) => command.type)).toEqual(['resume', 'abort']);
    expect(facts(going)).not.toMatch(/Not understood|"abort"|"ok"/);
    expect(await project.shop.writes()).toEqual(range(1, 4));
  });

  it("leaves another person's correction, and takes back the one that a suggestion spoke of", async () => {
    const { id } = await project.client.run(moveOrders, { id: project.newId() });
    const ben = project.client.as('ben');
    await say(id, 'only id in (1, 2)');
    const both = await say(id, 'only id in (2, 3)', ben);
    expect(facts(both)).toMatch(/Correction: keep only id in \(1, 2\); then keep only id in \(2, 3\)$/m);

    await say(id, 'hm');
    const asked = await say(id, 'undo');
    expect(texts(asked)).toEqual(['never mind']);
    expect(facts(await say(id, 'never mind', ben))).toMatch(/Correction: keep only id in \(2, 3\)$/m);
  });

  it('warns of a filter that widens, and offers the spelling that the rows have', async () => {
    const { id } = await project.client.run(moveOrders, { id: project.newId() });
    const widened = await say(id, "where status = 'open'");
    expect(widened.report.facts[0]).toMatch(/^Warning: .* widens the run by 4 items/);
    expect(widened.suggestions).toMatchObject([{ text: "only status = 'open'", items: 8 }]);
    const narrowed = await say(id, "only status = 'open'");
    expect(narrowed.proposal?.impact).toEqual({ undo: 0, redo: 0, drop: 2, add: 0 });
    await project.accept(narrowed);

    // The cancelled are left out by now, and so are not counted.
    expect((await say(id, 'bis id 4 nicht')).suggestions[0]).toMatchObject({ text: 'exclude id <= 4', items: 3 });
    const amended = await project.client.amend(id, { exclude: "status = 'Open'" });
    expect(amended.suggestions).toMatchObject([{ text: "exclude status = 'open'", items: 8 }]);
  });

  it('suggests for an irreversible run before its approval', async () => {
    const mailing = await mailingThrough(project, startHttpApi(), 3);
    await mailing.preview();
    const paused = await say(mailing.id, 'die 2 nicht');
    expect(paused.suggestions[0]).toMatchObject({ text: 'exclude id = 2', items: 1 });
    expect((await say(mailing.id, 'exclude id = 2')).proposal?.impact.drop).toBe(1);
  });

  it("does the same for a plan's run", async () => {
    await translate();
    const plan = await Planned.start(project, [find, move]);
    await plan.through('plan', 'move');
    await plan.client.say(plan.id, german);
    const paused = await plan.wait();
    expect(paused.suggestions[0]?.items).toBe(1);
    const [text = ''] = texts(paused);
    await expect(plan.client.say(plan.id, text, { digest: 'old' })).rejects.toMatchObject({ code: 'stale' });
    await plan.client.say(plan.id, text, { digest: paused.awaiting?.digest });
    await plan.client.say(plan.id, 'abort');
    const proposed = await plan.wait();
    expect(proposed.report.choices[0]?.command.type).toBe('stop');
    expect(proposed.report.facts.join()).not.toContain('Not understood');
    await plan.client.resume(plan.id, { accept: true, digest: proposed.awaiting?.digest });
    await until(async () => (await plan.wait()).state === 'awaiting_acceptance');
    expect(await project.shop.moved()).toEqual([1, 2]);
  });
});
