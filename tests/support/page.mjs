// The built site, served from a sub-path, and what every test of the page checks.
import assert from "node:assert/strict";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import axe from "axe-core";
import { build } from "vite";
import { root } from "../../scripts/shell.mjs";
import { launchChromium, openPage } from "./chromium.mjs";
import { serve } from "./server.mjs";

/** Only a failing test waits this long. */
const PATIENCE_MS = 120_000;

export const fixture = (name) => join(root, "tests/fixtures/page", name);

/** Returns `visit(hash, walk, options)`, which walks a fresh page, then checks its console and its requests. */
export function useSite() {
  let folder, server, browser;

  before(async () => {
    folder = await mkdtemp(join(tmpdir(), "mlp-retrain-site-"));
    await build({ root, logLevel: "error", build: { outDir: folder, emptyOutDir: true } });
    server = await serve(folder, { base: "/some/sub-path/" });
    browser = await launchChromium();
  });

  after(async () => {
    await browser?.close();
    await server?.close();
    await rm(folder, { recursive: true, force: true });
  });

  const visit = async (hash, walk, options) => {
    const { page, problems } = await openPage(browser, "about:blank", { reducedMotion: "reduce", ...options });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("dialog", (dialog) => problems.push(`a dialog opened: ${dialog.message()}`));
    page.context().on("request", (request) => {
      const url = request.url();
      if (!url.startsWith(server.url) && !/^(blob|data):/.test(url)) problems.push(`a request left the site: ${url}`);
    });
    try {
      await page.goto(`${server.url}#${hash}`);
      await page.waitForSelector("form:not([hidden], [inert])");
      await walk(page);
      assert.deepEqual(problems, []);
    } finally {
      await page.close();
    }
  };
  return Object.assign(visit, { url: () => server.url });
}

/** The element with this `data-part` in the view that is showing, within any parts named before it. */
export const part = (page, ...names) =>
  page.locator(`form:not([hidden]) ${names.map((name) => `[data-part="${name}"]`).join(" ")}`);

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

/** Reads a figure such as "−1,200" or "3.9×10⁻⁸ ms". */
export function numberIn(text) {
  const ascii = text.normalize("NFKC").replaceAll("−", "-").replaceAll(",", "").replace("×10", "e");
  return Number.parseFloat(ascii);
}

/** Retries `check` until it holds: the page answers when its workers do. */
export async function eventually(check) {
  for (const end = Date.now() + PATIENCE_MS; ; await pause(40)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/** Waits until an element shows this text, or this number rounded to `digits`. */
export function shows(locator, expected, digits = 3) {
  return eventually(async () => {
    const text = await locator.innerText();
    if (typeof expected === "number") assert.equal(numberIn(text), Number(expected.toPrecision(digits)));
    else if (typeof expected === "string") assert.equal(text, expected);
    else assert.match(text, expected);
  });
}

export const cellsOf = (rows) =>
  rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));

export async function downloadFrom(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
}

/** Every chart in sight is drawn, sharp and summarised; nothing spills sideways; axe-core finds nothing. Both themes. */
export async function checkPresentation(page) {
  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 360],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await eventually(async () => {
      const faults = await page.locator("canvas:visible").evaluateAll((canvases) =>
        canvases.flatMap((canvas) => {
          const blank = Object.assign(document.createElement("canvas"), { width: canvas.width, height: canvas.height });
          const isSharp = Math.abs(canvas.width - canvas.clientWidth * devicePixelRatio) <= devicePixelRatio;
          return isSharp && canvas.toDataURL() !== blank.toDataURL() && /\d/.test(canvas.ariaLabel)
            ? []
            : [canvas.ariaLabel];
        }),
      );
      assert.deepEqual(faults, []);
    });
    assert.ok(
      await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      "the page spills sideways",
    );
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run());
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`),
      [],
    );
  }
}
