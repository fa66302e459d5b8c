import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { pageLink, type RunningServices, startServices } from '../../../src/runtime/services.js';
import { signInCode } from '../../../src/surfaces/api/access.js';
import { mailingThrough, timing, useMailpit } from '../../support/mailing.js';
import { ordersWhere, Planned, step } from '../../support/planning.js';
import { cancelledIds, moveOrders, newAddress, oldAddress, range, until, useProject } from '../../support/project.js';
import { startSmtpProxy } from '../../support/smtp-proxy.js';
import { api, threeOrders, tokens } from '../api/server.js';
import { hasChromium, phone, type Tab, useBrowser } from './browser.js';
import { formStories } from './form-stories.js';
import { planStories } from './plan-stories.js';

describe.runIf(hasChromium)('the web page', { timeout: 180_000 }, () => {
  const mailpit = useMailpit();
  const project = useProject({ worker: false, shop: { sql: true }, config: { api, timing } });
  const browse = useBrowser();

  let services: RunningServices;
  const serve = async () => {
    services = await startServices({ config: project.configFile, onNotice: (notice) => project.notices.push(notice) });
  };
  beforeAll(serve);
  afterAll(() => services.stop());
  const address = () => services.listed[0]?.address ?? '';
  const linkFor = async (actor: string, route = '') =>
    (await pageLink(project.configFile, services.listed, actor, route)) ?? '';
  const open = async (route: string, look?: Parameters<typeof browse>[1]) => browse(await linkFor('ada', route), look);

  async function exported(tab: Tab): Promise<string[]> {
    const [download] = await Promise.all([tab.page.waitForEvent('download'), tab.press('Export CSV')]);
    return readFileSync(await download.path(), 'utf8')
      .trim()
      .split('\r\n');
  }

  it('signs in by a link that works once, and says when it is empty, without a worker or cut off', async () => {
    const link = await linkFor('ada');
    const tab = await browse(link);
    await tab.sees('Nothing has run yet');
    await tab.sees('No worker is running.');
    await tab.audit('empty-no-worker');
    expect(tab.page.url()).toBe(`${address()}/#/`);

    await tab.press('Sign out');
    await tab.page.goto(link);
    await tab.sees('That link is used up or too old.');
    await tab.audit('sign-in');
    await tab.page.getByLabel('Token').fill(tokens.ada.token);
    await tab.press('Sign in');

    let isHeld = true;
    await tab.page.route('**/runs/nothing', (route) => until(() => !isHeld).then(() => route.continue()));
    await tab.page.goto(`${address()}/#/runs/nothing`);
    await tab.page.getByRole('status', { name: 'Loading' }).waitFor();
    await tab.audit('loading');
    isHeld = false;
    await tab.sees('There is no run "nothing"');
    await tab.audit('error');

    await services.stop();
    await tab.sees('Disconnected.');
    await tab.audit('disconnected');
    project.configure({ config: { api: { ...api, port: Number(new URL(address()).port) } } });
    await serve();
    await tab.page.getByText('Disconnected.').waitFor({ state: 'detached' });
    expect([link, ...tab.requests, ...project.notices].join()).not.toContain(tokens.ada.token);
  });

  it('refuses an old or altered code, and makes none for a person without a token', async () => {
    const redeem = async (code: string) =>
      (await fetch(`${address()}/sign-in`, { method: 'POST', body: JSON.stringify({ code }) })).status;
    const code = signInCode(tokens.vic.token);
    expect(await redeem(signInCode(tokens.vic.token, Date.now() - 3_600_001))).toBe(401);
    expect([await redeem(`z${code}`), await redeem(code), await redeem(code)]).toEqual([401, 200, 401]);
    project.configure({ config: { api: { publicUrl: 'https://holdpoint.example', token: 'a-token-that-is-long' } } });
    expect(await linkFor('eve', 'runs/a')).toMatch(/^https:\/\/holdpoint\.example\/#\/runs\/a\?code=/);
    project.configure();
    expect(await linkFor('eve')).toBe(`${address()}/#/`);
    const { headers } = await fetch(address());
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none';(?!.*unsafe)/);
    expect(headers.get('referrer-policy')).toBe('no-referrer');
  });

  describe('with a worker', () => {
    beforeAll(() => project.startWorker().then(() => {}));

    it('plays the 41 orders from the filter to the journal, and undoes them around a conflict', async () => {
      const tab = await open('new');
      const { page } = tab;
      await page.getByRole('combobox', { name: 'Table' }).selectOption('shop.orders');
      await page.getByRole('textbox', { name: 'Filter' }).fill("custmer = 'ACME'");
      await tab.sees('custmer', page.getByRole('alert'));
      await page.getByRole('textbox', { name: 'Filter' }).fill("customer = 'ACME'");
      await tab.sees('41 rows selected');
      await tab.sees(/cancelled\s*6/, page.getByRole('figure', { name: 'status' }));
      await page.getByRole('combobox', { name: 'Change a column' }).selectOption('address');
      await page.getByLabel('New address').fill(newAddress);
      await page.getByLabel('Most per second').fill('12');
      await page.getByLabel('Title').fill('New delivery address');
      await tab.sees(newAddress, page.getByRole('table'));
      await tab.audit('new-job');
      await tab.press('Review');
      await tab.sees('any message pauses this run');
      await tab.sees(oldAddress, page.getByRole('table'));
      await tab.audit('preview');
      expect(await project.shop.writes()).toEqual([]);

      const hold = project.hold(39);
      await tab.press('Change 41 rows');
      await hold.reached();
      await tab.sees('Running: 38 of 41 done.');
      await tab.audit('running');
      await tab.say('that should have excluded cancelled orders');
      hold.release();
      await tab.sees('Paused: 38 of 41 done. The correction hits 6 of those.');
      const undone = page.getByRole('region', { name: /^To undo/ }).getByRole('button');
      await undone.first().waitFor();
      expect(await undone.allTextContents()).toEqual(cancelledIds.map(String));
      await tab.press('It started wrong');
      await tab.audit('paused');
      await tab.press('Undo those 6 and go on');
      await tab.sees('Completed, clean: 35 of 41 done.');
      expect(await project.shop.moved()).toEqual(range(1, 41).filter((id) => !cancelledIds.includes(id)));
      await tab.press('Item 3');
      await tab.sees('Undone', page.getByRole('dialog'));
      await tab.audit('item');
      await page.getByRole('link', { name: 'All changes of this row' }).click();
      await tab.sees('2 changes of shop.orders id=3.');
      await tab.sees(`${newAddress} → ${oldAddress}`, page.getByRole('region', { name: 'Changes' }));
      await tab.sees('by ada, approved by ada');
      await tab.audit('row-changes');
      await page.getByLabel('Key').fill('<b>4/5</b>');
      await tab.press('Show its changes');
      await tab.sees('id holds numbers, and "<b>4/5</b>" is not one.', page.getByRole('alert'));
      await page.getByLabel('Key').fill('4');
      await tab.press('Show its changes');
      await tab.sees('1 change of shop.orders 4.');
      await page.getByRole('link', { name: 'New delivery address' }).click();
      await tab.press('Item 3');
      await page.keyboard.press('Escape');

      await tab.press('Journal');
      await page.getByLabel('Search the journal').fill('UNDONE');
      await until(async () => (await page.locator('.journal-line').count()) === 6);
      await tab.audit('journal');
      expect((await exported(tab)).map((line) => line.split(',')[0])).toEqual(['key', ...cancelledIds.map(String)]);

      await project.shop.exec("update orders set address = 'By hand' where id = 1");
      await tab.press('Undo…');
      await tab.press('Preview the undo');
      await tab.press(/^Changed by someone else since/);
      await tab.sees('address', page.getByRole('region', { name: /^Changed by/ }));
      await tab.audit('undo-conflict');
      await tab.press('Undo those 35, except the 1 changed by someone else');
      await tab.sees('Ended, but NOT clean');
      expect(await project.shop.ids(`address <> '${oldAddress}'`)).toEqual([1]);

      await page.getByRole('link', { name: 'Stats' }).click();
      await tab.sees(/Started wrong\s*1/);
      await tab.audit('stats');

      await project.client.prune({ olderThan: '0', force: true });
      await page.goBack();
      await tab.sees('its items and journal are gone');
      await tab.sees('that should have excluded cancelled orders');
      expect(await page.getByRole('main').getByRole('button').count()).toBe(0);
    });

    it('starts from a file, and shows its markup as text', async () => {
      const markup = '<img src=x onerror=alert(1)>';
      const tab = await open('new', { dark: true });
      await tab.press('A file');
      await tab.page.getByRole('combobox', { name: 'Table' }).selectOption('shop.orders');
      const buffer = Buffer.from(`id,note\n1,${markup}\n2,plain\n`);
      await tab.page.getByLabel('Drop a CSV').setInputFiles({ name: 'notes.csv', mimeType: 'text/csv', buffer });
      await tab.sees('2 rows selected');
      await tab.page.getByRole('combobox', { name: 'Change a column' }).selectOption('note');
      await tab.sees(markup, tab.page.getByRole('region', { name: 'first rows' }));
      await tab.sees(markup, tab.page.getByRole('region', { name: 'Preview' }).getByRole('table'));
      await tab.audit('new-job-file');
      await tab.press('Review');
      await tab.press('Change 2 rows');
      await tab.sees('Completed, clean: 2 of 2 done.');
      await tab.sees(markup, tab.page.getByRole('table'));
      expect(await tab.page.locator('main img').count()).toBe(0);
      expect(await project.shop.ids(`note = '${markup}'`)).toEqual([1]);
    });

    it('starts from a pasted statement, and places an error in it', async () => {
      const tab = await open('new');
      await tab.press('SQL');
      const sql = tab.page.getByLabel('One UPDATE, DELETE or INSERT');
      await tab.page.getByRole('combobox', { name: 'Connection' }).selectOption('shop');
      await sql.fill("update orders set note = '<b>'\nwhere idd < 3");
      await tab.press('Review');
      await tab.sees('no such column: idd (line 2, column 7');
      await tab.audit('new-job-sql');
      await sql.fill("update orders set note = '<b>'\nwhere id < 3");
      await tab.press('Review');
      await tab.sees("set note = '<b>'", tab.page.locator('code.sql'));
      await tab.audit('preview-sql');
      await tab.press('Change 2 rows');
      await tab.sees('Completed, clean: 2 of 2 done.');
      expect(await project.shop.ids("note = '<b>'")).toEqual([1, 2]);
    });

    it('has an unknown mail decided on a phone, with its evidence', async () => {
      const mailing = await mailingThrough(project, startSmtpProxy(mailpit(), { receipts: false }));
      mailing.faults.drop('after', { to: mailing.to(1) });
      mailing.faults.drop('before', { to: mailing.to(3) });
      await mailing.preview();
      const tab = await open(`runs/${mailing.id}`, { size: phone });
      await tab.sees('once approved it cannot be stopped');
      for (const order of [1, 2, 3]) await tab.sees(mailing.to(order));
      await tab.audit('mail-preview');
      await tab.press('Send 3 mails');

      const unknown = (key: number) => tab.page.getByRole('region', { name: `Unknown item ${key}` });
      await tab.sees('Message-ID', unknown(1));
      await tab.audit('unknown');
      expect(await tab.page.locator('.page').evaluate((page) => page.scrollWidth)).toBe(phone.width);
      await unknown(1).getByLabel('Receipt').fill('seen in the log');
      await unknown(1).getByRole('button', { name: 'It happened' }).click();
      await unknown(1).waitFor({ state: 'detached' });
      await unknown(3).getByRole('button', { name: 'Repeat it' }).click();
      await tab.sees('Completed, clean: 3 of 3 done.');
      expect(await mailing.received()).toEqual([1, 1, 1]);
      expect((await mailing.items())[0]?.receipt).toBe('seen in the log');
    });

    it('names the cause of a blocked run, and lets only an approver resume it', async () => {
      const { id, awaiting } = await project.client.run(threeOrders, { id: project.newId() });
      project.configure({ shop: { file: 'missing.db' } });
      await project.client.approve(id, { digest: awaiting?.digest ?? '' });
      const tab = await browse(await linkFor('vic', `runs/${id}`));
      await tab.sees(/Cause: .*missing\.db/);
      project.configure();
      await tab.sees('This waits for someone who may approve');
      expect(await tab.button('Resume').count()).toBe(0);
      await tab.audit('blocked');
      await tab.page.goto(await linkFor('ada', `runs/${id}`));
      await tab.sees('ada, may approve');
      await tab.press('Resume');
      await tab.sees('Completed, clean: 3 of 3 done.');
      expect(await project.shop.writes()).toEqual([1, 2, 3]);
    });

    it('takes one decision from two tabs that decide at once', async () => {
      const { id } = await project.client.run(threeOrders, { id: project.newId() });
      const tabs = [await open(`runs/${id}`), await open(`runs/${id}`)];
      // Neither request leaves the browser until both are made.
      let clicks = 0;
      for (const { page } of tabs) {
        await page.route('**/decide', async (route) => {
          clicks += 1;
          await until(() => clicks === 2);
          await route.continue();
        });
      }
      await Promise.all(tabs.map((tab) => tab.press('Change 3 rows')));
      for (const tab of tabs) await tab.sees('Completed, clean: 3 of 3 done.');
      const loser = await Promise.any(tabs.map((tab) => tab.sees('Nothing was changed').then(() => tab)));
      await loser.press('Who did what');
      await loser.sees('Started by ana');
      await loser.audit('second-tab');
      const { decisions } = await project.client.history(id);
      expect(decisions.filter(({ refusal }) => refusal === null)).toHaveLength(1);
      expect(await project.shop.writes()).toEqual([1, 2, 3]);
    });

    planStories({ project, mailpit, open, linkFor });
    formStories({ project, open });

    it('scrolls 500 steps and 100,000 items without loading them all, and lists them first', async () => {
      const steps = range(1, 500).map((n) => step(`s${n}`, 'query', ordersWhere(`id = ${n}`)));
      const plan = await Planned.start(project, steps);
      const tab = await open(`plans/${plan.id}`);
      const { page } = tab;
      const toEnd = (list: string) => page.locator(list).evaluate((box) => box.scrollTo(0, box.scrollHeight));
      await tab.step('s1').waitFor();
      await toEnd('.steps');
      await tab.step('s500').waitFor();
      expect(await page.locator('[data-step]').count()).toBeLessThan(40);
      expect(tab.requests.filter((url) => url.includes('/plans/') && !/outline|events/.test(url))).toEqual([]);
      await tab.audit('plan-500');

      await project.shop.reset(100_000);
      const { id } = await project.client.run(moveOrders, { id: project.newId() });
      await page.getByRole('link', { name: 'Runs', exact: true }).click();
      const waiting = page.getByRole('region', { name: 'Needs a person' }).getByRole('link');
      await waiting.getByText(id).waitFor();
      expect(await waiting.count()).toBe(2);
      await tab.audit('home');
      await waiting.getByText(id).click();
      await tab.button('Item 1').waitFor();
      await toEnd('.items');
      await tab.button('Item 100000').waitFor();
      expect(await page.getByRole('row').count()).toBeLessThan(40);
      const pages = new Set(tab.requests.filter((url) => url.includes('/items?')));
      expect([...pages].map((url) => new URL(url).searchParams.get('skip'))).toEqual(['0', '99900']);
      await tab.audit('run-100000');
    });
  });
});
