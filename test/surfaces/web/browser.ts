import { join } from 'node:path';
import axe from 'axe-core';
import { type Browser, type BrowserContext, chromium, type Locator, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { findChromium } from '../../support/programs.js';
import { until } from '../../support/project-hold.js';

const executablePath = findChromium();
export const hasChromium = executablePath !== undefined;

export const desktop = { width: 1280, height: 860 };
export const phone = { width: 390, height: 800 };

/** A browser tab, as its user works it. */
export class Tab {
  readonly page: Page;
  readonly requests: string[] = [];
  /** Exceptions, and breaches of the security policy. */
  readonly faults: string[] = [];

  constructor(page: Page) {
    this.page = page;
    page.on('request', (request) => this.requests.push(request.url()));
    page.on('pageerror', (error) => this.faults.push(error.message));
    page.on('console', (message) => /Security Policy|Trusted/.test(message.text()) && this.faults.push(message.text()));
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole('button', { name, exact: true });
  }

  press(name: string | RegExp): Promise<void> {
    return this.button(name).click();
  }

  sees(text: string | RegExp, within: Page | Locator = this.page): Promise<void> {
    return within.getByText(text).first().waitFor();
  }

  async say(text: string): Promise<void> {
    const box = this.page.getByLabel('Message', { exact: true });
    await box.fill(text);
    await box.press('Enter');
    await until(async () => (await box.inputValue()) === '');
  }

  step(id: string): Locator {
    return this.page.locator(`[data-step="${id}"]`);
  }

  /** Checks the state with axe. If HOLDPOINT_SCREENSHOTS names a folder, pictures of it go there. */
  async audit(name: string): Promise<void> {
    const { page } = this;
    if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}: ${id}: ${html}`));
    expect.soft(found).toEqual([]);

    const folder = process.env.HOLDPOINT_SCREENSHOTS;
    if (!folder) return;
    const size = page.viewportSize() ?? desktop;
    await page.screenshot({ path: join(folder, `${name}.png`) });
    await page.setViewportSize(size.width === phone.width ? desktop : phone);
    await page.screenshot({ path: join(folder, `${name}.resized.png`) });
    await page.setViewportSize(size);
  }
}

/** One browser for the file. Each test gets a profile of its own, which its tabs share. */
export function useBrowser(): (url: string, look?: { dark?: boolean; size?: typeof phone }) => Promise<Tab> {
  let browser: Browser;
  let profile: BrowserContext | undefined;
  const tabs: Tab[] = [];
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterEach(async () => {
    await profile?.close();
    profile = undefined;
    expect(tabs.splice(0).flatMap(({ faults }) => faults)).toEqual([]);
  });
  afterAll(() => browser.close());
  return async (url, { dark = false, size = desktop } = {}) => {
    profile ??= await browser.newContext({ viewport: size, colorScheme: dark ? 'dark' : 'light' });
    profile.setDefaultTimeout(60_000);
    const tab = new Tab(await profile.newPage());
    tabs.push(tab);
    await tab.page.goto(url);
    return tab;
  };
}
