import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium, type Page } from 'playwright-core';

export async function openBrowser(baseURL: string) {
  const executablePath =
    process.env.OLH_CHROMIUM ??
    execFileSync(
      'bash',
      [
        '-c',
        'command -v chromium || command -v google-chrome || { echo "Install Chromium, or set OLH_CHROMIUM" >&2; exit 1; }',
      ],
      { encoding: 'utf8' },
    ).trim();
  const browser = await chromium.launch({ executablePath });
  const context = await browser.newContext({ baseURL, permissions: ['clipboard-read', 'clipboard-write'] });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  /** Dialogs, uncaught errors, CSP violations and cross-origin requests. No page may cause any of them. */
  const violations: string[] = [];
  page.on('dialog', (dialog) => {
    violations.push(`a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on('pageerror', (error) => violations.push(error.message));
  page.on('console', (message) => {
    if (/Content Security Policy/.test(message.text())) violations.push(message.text());
  });
  page.on('request', (request) => {
    const url = request.url();
    if (url.startsWith('http') && !url.startsWith(baseURL)) violations.push(url);
  });
  return { browser, page, violations };
}

/**
 * Checks that the page has no horizontal overflow at mobile and desktop widths. If OLH_SCREENSHOTS names a directory,
 * also saves a screenshot there for each width and color scheme.
 */
export async function checkResponsiveLayout(page: Page, name: string) {
  const screenshotDirectory = process.env.OLH_SCREENSHOTS;
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth, null, { timeout: 10_000 });
    if (!screenshotDirectory) continue;
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: join(screenshotDirectory, `${name}-${width}-${colorScheme}.png`),
        fullPage: true,
        animations: 'disabled',
      });
    }
  }
}
