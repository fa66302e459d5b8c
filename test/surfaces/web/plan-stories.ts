import { expect, it } from 'vitest';
import { plug } from '../../support/mailing.js';
import type { Mailpit } from '../../support/mailpit.js';
import { find, move, ordersWhere, Planned, step, tell } from '../../support/planning.js';
import { type Project, range, until } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';
import { desktop, phone, type Tab } from './browser.js';

interface Stage {
  project: Project;
  mailpit(): Mailpit;
  open(route: string, look?: { dark?: boolean }): Promise<Tab>;
  linkFor(actor: string, route: string): Promise<string>;
}

async function confirm(tab: Tab, choice: string | RegExp): Promise<void> {
  await tab.press(choice);
  await tab.press('Yes, go ahead');
}

/** Part of page.test.ts, whose browser and worker they share. */
export function planStories({ project, mailpit, open, linkFor }: Stage): void {
  it('steers a plan from cutting to rewind', async () => {
    const provider = await startSmtpProxy(mailpit());
    plug(project, { out: provider });
    const steps = [
      { ...find, why: 'The move needs the list of open orders' },
      step('audit', 'query', ordersWhere('id > 0'), { why: 'Count all orders, to compare later' }),
      step('ask', 'ask', { question: 'Is the dock open on Mondays?' }, { why: 'Deliveries depend on it' }),
      { ...move, why: 'The orders must follow the customer', assumes: ['Open means not shipped'] },
      // Each run words it differently, so only the recipient makes a duplicate.
      {
        ...tell,
        input: { ...tell.input, text: 'See {{ run.id }}' },
        why: 'Customers should hear of it once it is true',
      },
      step('phone', 'none', undefined, { why: 'The carrier should get a call' }),
    ];
    const plan = new Planned(project);
    const goal = { goal: 'ACME has moved. Sort it out', restatement: "Move ACME's open orders, and tell them" };
    await plan.client.start({ ...goal, steps }, { id: plan.id, role: 'agent' });
    const tab = await open(`plans/${plan.id}`);
    const { page } = tab;
    const unfold = (id: string) => tab.step(id).getByRole('button', { expanded: false }).click();
    const order = async (ids: string) => {
      await until(async () => (await page.locator('[data-step] strong').allTextContents()).join(' ') === ids);
      await page.locator('.steps[aria-busy=false]').waitFor();
    };
    for (const text of [goal.restatement, 'Plan uncertain', 'Assumption', 'Waits for move', 'No tool can do this'])
      await tab.sees(text);

    await tab.button('Move move').press('ArrowDown');
    await tab.sees(/tell.*move/, page.getByRole('alert'));
    await order('find audit ask move tell phone');
    await tab.button('Move ask').press('ArrowUp');
    await order('find ask audit move tell phone');
    await page.keyboard.press('ArrowUp');
    await order('ask find audit move tell phone');
    const moves = () => tab.requests.filter((url) => url.endsWith('/move')).length;
    const movesBefore = moves();
    await tab.button('Move audit').dragTo(tab.step('phone'));
    await order('ask find move tell phone audit');
    await tab.button('Move find').dragTo(tab.step('audit'));
    await tab.sees('move needs the output of find', page.getByRole('alert'));
    await order('ask find move tell phone audit');
    expect(moves() - movesBefore).toBe(2);
    await unfold('audit');
    await tab.press('Ask me first…');
    await tab.press('Ask first');
    await tab.sees('Needs approval', tab.step('audit'));
    await tab.press('Drop…');
    await page.getByLabel('Why (optional)').fill('Nobody reads that count');
    await tab.press('Drop the step');
    await tab.sees('Changed by ada: Nobody reads that count');
    await page.locator('.struck').getByRole('button', { expanded: true }).click();
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await tab.audit('plan');

    await tab.press('Approve the plan');
    await page.getByLabel('Your answer').fill('Yes');
    await tab.audit('plan-question');
    await tab.press('Answer');
    await tab.sees('Answered by ada: Yes', tab.step('ask'));
    await tab.press('Change 3 rows');
    await tab.sees(plan.to(3));
    await page.keyboard.press('n');
    await tab.sees('Input', tab.step('tell'));
    await tab.audit('plan-step');
    await tab.button('Send 3 mails').dblclick();
    await tab.sees('cannot be stopped or taken back', page.getByRole('dialog'));
    await tab.audit('plan-confirm');
    await tab.press('No, go back');
    expect((await plan.wait()).awaiting).toMatchObject({ kind: 'step', step: 'tell' });
    await confirm(tab, 'Send 3 mails');
    await tab.button('Accept the result').waitFor();
    expect(await project.shop.moved()).toEqual([1, 2, 3]);

    await unfold('find');
    await tab.sees('"count": 3', tab.step('find'));
    await tab.step('find').getByRole('button', { name: 'Rewind to here…' }).click();
    await tab.audit('plan-rewind');
    await tab.press('Rewind, and undo their writes');
    await tab.sees('needs your approval again');
    await tab.sees('Invalid', tab.step('move'));
    await tab.sees('3 sent', tab.step('tell'));
    expect(await project.shop.moved()).toEqual([]);

    await tab.step('find').getByRole('button', { name: 'Edit input…' }).click();
    await page.getByLabel('Input, as JSON').fill('{"from": ');
    await tab.press('Save the input');
    await tab.sees('The input is not JSON');
    await tab.audit('plan-edit');
    const typed = JSON.stringify(ordersWhere('id <= 2'));
    await page.getByLabel('Input, as JSON').fill(typed);
    await project.client.as('ben').plan.edit(plan.id, 'find', { input: ordersWhere('id = 9') });
    await tab.press('Save the input');
    for (const text of ['Yours was not applied', 'ben has changed this step', '"id = 9"'])
      await tab.sees(text, page.getByRole('dialog'));
    expect(await page.getByLabel('Input, as JSON').inputValue()).toBe(typed);
    await tab.audit('plan-edit-stale');
    await tab.press('Save the input');
    await tab.sees('find', page.locator('.struck'));
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await tab.press('Approve the plan');
    await tab.press('Change 2 rows');
    await tab.sees('2 items are for a recipient whom this plan has or may have reached already');
    expect(await plan.facts()).not.toContain('same content');
    await tab.press('Send nothing, and end');
    await tab.press('Accept the result');
    await tab.sees('This ends the plan for good');
    expect((await plan.wait()).state).toBe('awaiting_acceptance');
    await tab.press('Yes, go ahead');
    await tab.sees(/^Accepted:/);
    await tab.sees('ada accepted the plan.');
    await page.getByText('Who did what').click();
    for (const line of ['ada answered ask: Yes', 'ada moved audit to the end']) await tab.sees(line);
    await page.emulateMedia({ colorScheme: 'dark' });
    await tab.audit('plan-accepted');
    expect(await project.shop.moved()).toEqual([1, 2]);
    expect(await plan.received(provider)).toEqual([1, 1, 1]);
  });

  it('folds finished steps, has a conflict settled, and stops with drafts', async () => {
    const counts = range(1, 5).map((n) => step(`count${n}`, 'query', ordersWhere(`id <= ${n}`)));
    const checks = [{ name: 'The counts agree', equal: ['{{ steps.count1.count }}', '{{ steps.count2.count }}'] }];
    const plan = await Planned.start(project, [...counts, step('none', 'query', ordersWhere('id < 0'))], { checks });
    await plan.through('plan');
    const tab = await open(`plans/${plan.id}`, { dark: true });
    await tab.sees('1 unresolved conflict');
    await tab.sees('Output uncertain', tab.step('none'));
    await tab.sees('The counts agree: the count of step count1 is 1, but the count of step count2 is 2');
    await tab.audit('plan-conflict');
    expect(await tab.step('count3').count()).toBe(0);
    await tab.press(/^5 finished steps/);
    await tab.page.getByLabel('What holds?').fill('The second count');
    await tab.press('Settle conflict 1');
    await tab.button('Accept the result').waitFor();
    await tab.page.goto(await linkFor('vic', `plans/${plan.id}`));
    await tab.sees('vic, may view');
    await tab.sees('Accept the result, or rewind');
    expect(await tab.button(/…$|^Accept|^Stop/).count()).toBe(0);
    await tab.page.goto(await linkFor('ada', `plans/${plan.id}`));
    await tab.press('Stop…');
    await tab.press('Stop, and keep its writes');
    await tab.sees('Draft', tab.step('none'));
    await tab.sees('Settled by ada: The second count');
    expect((await plan.wait()).state).toBe('stopped');
  });

  it('shows the whole of a preview, corrects an earlier step on a phone, and calls no live write a draft', async () => {
    const note = step('note', 'bulk', { select: ordersWhere('id <= 20'), update: { set: { note: 'seen' } } });
    const plan = await Planned.start(project, [find, move, note]);
    await plan.through('plan', 'move');
    const tab = await open(`plans/${plan.id}`);
    const { page } = tab;
    await tab.button('Item 1').waitFor();
    const boxOf = async (selector: string) => (await page.locator(selector).boundingBox()) ?? expect.unreachable();
    const expectUncovered = async () => {
      const [table, choices] = [await boxOf('.items'), await boxOf('.choices')];
      expect(choices.y).toBeGreaterThanOrEqual(table.y + table.height);
      expect(table.width).toBeGreaterThan(0.8 * (page.viewportSize() ?? desktop).width);
    };
    await expectUncovered();
    expect(await page.locator('.items').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    await page.setViewportSize(phone);
    await expectUncovered();
    await page.getByLabel('Tick item 20', { exact: true }).check();
    await tab.press('Leave out');
    await tab.press('Accept the correction and preview again');
    await tab.button('Change 19 rows').waitFor();
    await plan.client.edit(plan.id, 'note', { input: { ...note.input, select: ordersWhere('id <= 19') } });
    await tab.press('Approve the plan');
    await tab.sees(`earlier run ${plan.id}.note.1 left 1 item out`);
    await tab.press('Change 19 rows');
    await tab.button('Accept the result').waitFor();

    await tab.step('move').getByRole('button', { expanded: false }).click();
    await tab.press('Correct…');
    expect(await page.getByLabel('Step to correct').inputValue()).toBe('move');
    await tab.say('exclude id = 2');
    await tab.sees('Paused at step move');
    await tab.audit('plan-aimed');
    await page.locator('.choices .primary').click();
    await confirm(tab, 'Stop the plan, and keep its 21 writes');
    await tab.sees('ada stopped the plan.');
    expect([await project.shop.moved(), await project.shop.ids("note = 'seen'")]).toEqual([[1, 3], range(1, 19)]);
    await tab.sees('2 writes live', tab.step('move'));
    await tab.sees('Draft', tab.step('find'));
    expect(await page.getByText('Draft', { exact: true }).count()).toBe(1);
  });
}
