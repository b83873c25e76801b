// The JavaScript front of mlp-retrain/plot. tests/plot.rs judges the drawing itself.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { root } from "../scripts/shell.mjs";
import { launchChromium, openPage } from "./support/chromium.mjs";
import { evaluateInFirefox, withoutFirefox } from "./support/firefox.mjs";
import { serve } from "./support/server.mjs";

const PAGE = `<!doctype html><canvas id="sized" style="width: 400px; height: 250px"></canvas><canvas id="bare"></canvas>
<script type="module">import * as plot from "./dist/plot.js"; Object.assign(window, plot);</script>`;

let server, browser, page, problems;

before(async () => {
  server = await serve(root, { pages: { "index.html": PAGE } });
  browser = await launchChromium();
  ({ page, problems } = await openPage(browser, server.url, { deviceScaleFactor: 2 }));
});

after(async () => {
  await browser?.close();
  await server?.close();
  assert.deepEqual(problems, []);
});

test("the bitmap matches the screen, and a canvas that CSS does not size keeps its size", async () => {
  const sizes = await page.evaluate(() =>
    [sized, bare].map((canvas) => {
      for (let i = 0; i < 3; i++) drawFigure(canvas, {});
      return [canvas.width, canvas.height, canvas.clientWidth, canvas.clientHeight].join();
    }),
  );
  assert.deepEqual(sizes, ["800,500,400,250", "600,300,300,150"]);
});

function lookUpPoints() {
  const y = Float64Array.of(10, 100, 0, 1e9);
  const series = [{ y }, { kind: "points", x: [1, 2], y: [120, null] }];
  const chart = drawFigure(sized, { x: { min: 0, max: 3 }, y: { scale: "log", min: 1, max: 1000 }, series });
  y.fill(1);
  const near = (data, options) => {
    const found = chart.nearest(chart.toPixel(data), options);
    return found ? [found.series, found.index, found.x, found.y] : "none";
  };
  return {
    closest: near({ x: 1, y: 95 }),
    chosen: near({ x: 1, y: 95 }, { series: [1] }),
    tooFar: near({ x: 2, y: 1 }, { within: 20 }),
    hidden: near({ x: 3, y: 1e9 }, { within: 20 }),
    roundTrip: chart.toData(chart.toPixel({ x: 2.5, y: 30 })).y.toFixed(9),
    zeroOnLog: String(chart.toPixel({ x: 0, y: 0 }).y),
  };
}

const LOOKED_UP = {
  closest: [0, 1, 1, 100],
  chosen: [1, 0, 1, 120],
  tooFar: "none",
  hidden: "none",
  roundTrip: "30.000000000",
  zeroOnLog: "NaN",
};

test("a chart finds the nearest visible point in its own copy of the data", async () => {
  assert.deepEqual(await page.evaluate(lookUpPoints), LOOKED_UP);
});

test("and does so in Firefox", { skip: withoutFirefox }, async () => {
  assert.deepEqual(await evaluateInFirefox(server.url, lookUpPoints), LOOKED_UP);
});

test("null is a gap, not a zero", async () => {
  assert.ok((await page.evaluate(() => drawFigure(sized, { series: [{ y: [5, null, 6] }] }).y.min)) > 4);
});

test("a heat map names the cell under a pixel", async () => {
  const cells = await page.evaluate(() => {
    const chart = drawFigure(sized, { heatMap: { rows: 2, columns: 3, values: [1, 2, 3, 4, 5, 6] } });
    return [chart.cellAt(chart.toPixel({ x: 2.4, y: 0.6 })), chart.cellAt({ x: 0, y: 0 })];
  });
  assert.deepEqual(cells, [{ row: 1, column: 2, value: 6 }, undefined]);
});

test("colorOf gives the colours that a chart uses", async () => {
  const [used, given] = await page.evaluate(() => [
    drawFigure(sized, { theme: "dark", series: [{ y: [] }, { y: [], color: "muted" }] }).colors,
    [colorOf(0, "dark"), colorOf("muted", "dark")],
  ]);
  assert.deepEqual(given, used);
});

test("a bad request has a code, and leaves the picture as it was", async () => {
  const { codes, isKept } = await page.evaluate(() => {
    drawFigure(sized, { series: [{ y: [1, 2] }] });
    const picture = sized.toDataURL();
    const requests = [
      [null, {}],
      [sized],
      [sized, { series: [{ y: {} }] }],
      [sized, { series: [{ x: 0, y: [1] }] }],
      [sized, { x: { scale: "ln" } }],
    ];
    const codes = requests.map((request) => {
      try {
        return drawFigure(...request);
      } catch (error) {
        return error.code;
      }
    });
    return { codes, isKept: sized.toDataURL() === picture };
  });
  assert.deepEqual(codes, ["invalid-option", "invalid-option", "invalid-data", "invalid-data", "invalid-option"]);
  assert.ok(isKept);
});
