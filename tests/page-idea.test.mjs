// The page's first view, against the library run here in Node.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Retrainer, train } from "mlp-retrain";
import { cellsOf, checkPresentation, eventually, numberIn, part, press, shows, useSite } from "./support/page.mjs";
import { powerLaw, rmsOf } from "./support/simulated.mjs";

const visit = useSite();
const trained = (seed) =>
  train(powerLaw(0), { hidden: [13], method: "memoryless-bfgs", weightDecay: 0, targetError: 3.9e-8, seed }).model;
const model = trained(0);
const errorOf = (network, data) => (13 * rmsOf(network, data) ** 2) / 2;

function errorAfter(data, options, from = model) {
  return errorOf(new Retrainer(from, powerLaw(0), options).retrain(data, { refine: false }).model, data);
}

const movesIn = (page) => new URLSearchParams(page.url().split("?")[1]).get("moves");

test("it opens trained, and shows the paper's error before the step and the library's after", () =>
  visit(
    "",
    async (page) => {
      await shows(part(page, "after"), errorAfter(powerLaw(0.5), { method: "paper" }), 2);
      await page.getByRole("slider", { name: "Shift λ" }).fill("0.1");
      await shows(part(page, "before"), /^9\.[01]×10⁻⁴$/);
      await shows(part(page, "after"), errorAfter(powerLaw(0.1), { method: "paper" }), 2);
      await page.getByLabel("Our step", { exact: true }).check();
      await shows(part(page, "after"), errorAfter(powerLaw(0.1), {}), 2);
      await eventually(() => assert.match(page.url(), /#idea\?lambda=0\.1&step=auto$/));
      await checkPresentation(page);
    },
    { deviceScaleFactor: 2 },
  ));

test("a point moves in x and in t, by pointer and by keyboard, and the address restores it", () =>
  visit("idea?lambda=0", async (page) => {
    const handle = page.getByRole("button", { name: /^Point 6 / });
    await handle.hover();
    const { x, y, width, height } = await handle.boundingBox();
    await page.mouse.down();
    await page.mouse.move(x + width / 2 + 12, y + height / 2 - 15, { steps: 3 });
    await page.mouse.up();
    const [index, dx, dt] = await eventually(() => movesIn(page).split("_").map(Number));
    assert.ok(index === 6 && dx > 0.005 && dt > 0.02, `moved by ${dx}, ${dt}`);
    const moved = powerLaw(0);
    moved.inputs[6][0] += dx;
    moved.targets[6][0] += dt;
    await page.reload();
    await shows(part(page, "before"), errorOf(model, moved), 2);
    await shows(part(page, "after"), errorAfter(moved, { method: "paper" }), 2);

    await press(page, "Put the points back");
    await eventually(async () => assert.match(await handle.getAttribute("aria-label"), /x = 0\.5, t = 0\.25\./));
    for (const key of ["ArrowUp", "ArrowUp", "ArrowLeft"]) await handle.press(key);
    await eventually(() => assert.equal(movesIn(page), "6_-0.005_0.01"));
  }));

test("the cutoff decides what is kept, and the literal inverse does worse than no step", () =>
  visit("idea", async (page) => {
    await shows(part(page, "cutoff-error"), errorAfter(powerLaw(0.5), { method: "paper", cutoff: 1e-5 }), 2);
    await page.getByRole("slider", { name: "Cutoff" }).fill("-12");
    await shows(part(page, "kept"), "40 of 40");
    const [negative, literal, before] = await Promise.all(
      ["negative", "cutoff-error", "before"].map(async (name) => numberIn(await part(page, name).innerText())),
    );
    assert.ok(negative > 5 && literal > before, `${negative} negative, ${literal} against ${before}`);
    await press(page, "Train another network");
    await shows(part(page, "after"), errorAfter(powerLaw(0.5), { method: "paper" }, trained(1)), 2);
  }));

test("Table I is measured, and a chart reads out under the pointer and the keys", () =>
  visit("idea", async (page) => {
    await shows(part(page, "reached"), errorAfter(powerLaw(0.1), { method: "paper" }), 2);
    const rows = await cellsOf(part(page, "timings").locator("tbody tr"));
    assert.deepEqual(
      rows.map((cells) => cells[1]),
      ["21 s", "0.7 s", "35 ms", "80 µs"],
    );
    for (const [, , time, runs] of rows) assert.ok(numberIn(time) > 0 && /s$/.test(time) && numberIn(runs) >= 1, time);

    const [canvas, readout] = ["canvas", ".readout"].map((selector) => part(page, "figure3").locator(selector));
    await canvas.press("ArrowRight");
    await canvas.press("ArrowDown");
    await shows(readout, "True value\nShift λ: −1\nOutput at x = 0.5: 0.5");
    await part(page, "heat-map").locator("canvas").hover();
    await shows(part(page, "heat-map").locator(".readout"), /Weight j: \d+\nWeight i: \d+/);
  }));

test("nonsense in the address is passed over, and each view keeps its settings", () =>
  visit("idea?lambda=7&cutoff=x&seed=-1e400&step=none&moves=1_NaN_2+99_1_1+<b>", async (page) => {
    await shows(part(page, "after"), errorAfter(powerLaw(1), { method: "paper" }), 2);
    await page.getByRole("link", { name: "Calibrate a fleet", exact: true }).click();
    await page.getByRole("heading", { name: "Calibrate a fleet" }).waitFor();
    await page.getByRole("link", { name: "The idea" }).click();
    await eventually(() => assert.match(page.url(), /#idea\?.*lambda=1/));
    const licences = await page.request.get(new URL("licences.txt", page.url()).href);
    assert.match(await licences.text(), /SIL Open Font License[\s\S]*TR 006-2007/i);
  }));
