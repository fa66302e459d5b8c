import { expect, it } from 'vitest';
import { plug } from '../../support/mailing.js';
import type { Mailpit } from '../../support/mailpit.js';
import { find, move, ordersWhere, Planned, step, tell } from '../../support/planning.js';
import { type Project, range, until } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';
import type { Tab } from './browser.js';

interface Stage {
  project: Project;
  mailpit(): Mailpit;
  open(route: string, look?: { dark?: boolean }): Promise<Tab>;
}

/** Part of page.test.ts, whose browser and worker they share. */
export function planStories({ project, mailpit, open }: Stage): void {
  it('steers a plan from cutting to rewind', async () => {
    const provider = await startSmtpProxy(mailpit());
    plug(project, { out: provider });
    const steps = [
      { ...find, why: 'The move needs the list of open orders' },
      step('audit', 'query', ordersWhere('id > 0'), { why: 'Count all orders, to compare later' }),
      step('ask', 'ask', { question: 'Is the dock open on Mondays?' }, { why: 'Deliveries depend on it' }),
      { ...move, why: 'The orders must follow the customer', assumes: ['Open means not shipped'] },
      { ...tell, why: 'Customers should hear of it once it is true' },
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
    await tab.button('Move audit').dragTo(tab.step('phone'));
    await order('ask find move tell phone audit');
    await unfold('audit');
    await tab.press('Drop…');
    await page.getByLabel('Why (optional)').fill('Nobody reads that count');
    await tab.press('Drop the step');
    await tab.sees('Changed by ada: Nobody reads that count');
    await page.locator('.struck').getByRole('button', { expanded: true }).click();
    await tab.audit('plan');

    await tab.press('Approve the plan');
    await page.getByLabel('Your answer').fill('Yes');
    await tab.audit('plan-question');
    await tab.press('Answer');
    await tab.press('Change 3 rows');
    await tab.sees(plan.to(3));
    await page.keyboard.press('n');
    await tab.sees('Input', tab.step('tell'));
    await tab.audit('plan-step');
    await tab.press('Send 3 mails');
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
    await page.getByLabel('Input, as JSON').fill(JSON.stringify(ordersWhere('id <= 2')));
    await tab.press('Save the input');
    await tab.sees('find', page.locator('.struck'));
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await tab.press('Approve the plan');
    await tab.press('Change 2 rows');
    await tab.press('Send nothing, and end');
    await tab.press('Accept the result');
    await tab.sees(/^Accepted:/);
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
    await tab.audit('plan-conflict');
    expect(await tab.step('count3').count()).toBe(0);
    await tab.press(/^5 finished steps/);
    await tab.page.getByLabel('What holds?').fill('The second count');
    await tab.press('Settle conflict 1');
    await tab.button('Accept the result').waitFor();
    await tab.press('Stop…');
    await tab.press('Stop, and keep its writes');
    await tab.sees('Draft', tab.step('count3'));
    expect((await plan.wait()).state).toBe('stopped');
  });
}
