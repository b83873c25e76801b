// The machine's own Chromium or Chrome, driven by Playwright.
import { chromium } from "playwright-core";
import { needChromium } from "../../scripts/browsers.mjs";

/** Playwright's own switches already turn off the sandbox, background networking, updates and sync. */
export const launchChromium = () => chromium.launch({ executablePath: needChromium() });

/** Opens `url` with Playwright's page `options`. `problems` collects console errors, warnings and uncaught exceptions. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage(options);
  const problems = [];
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) problems.push(message.text());
  });
  await page.goto(url);
  return { page, problems };
}
