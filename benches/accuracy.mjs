// Compares ways to calibrate a unit, on points that were held out. Prints Markdown.
//
//   node benches/accuracy.mjs FLEET.csv --unit serial --inputs raw,temp --targets kPa [--reference NAME]
//                             [--held-out COLUMN=PREFIX]
//   node benches/accuracy.mjs --simulated KIND [--rows 200] [--noise 0.003] [--spread 0.03]
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { calibrateFleet, Retrainer, readTable } from "mlp-retrain";
import { median, pick, pooled, range, rmsOf, simulatedFleet } from "../tests/support/simulated.mjs";
import { rivals } from "./accuracy-rivals.mjs";

const names = ["unit", "inputs", "targets", "reference", "held-out", "simulated", "rows", "noise", "spread"];
const { values: given, positionals } = parseArgs({
  options: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
  allowPositionals: true,
});

/** Every fifth row is held out, unless a column says which. */
function realFleet(file) {
  const table = readTable(readFileSync(file));
  const fleet = table.fleet({ unit: given.unit, inputs: given.inputs.split(","), targets: given.targets.split(",") });
  const [column, prefix] = given["held-out"]?.split("=") ?? [];
  const [serials, labels] = [table.texts(given.unit), column && table.texts(column)];
  const split = ([serial, data]) => {
    const own = labels?.filter((_, line) => serials[line] === serial);
    const isHeldOut = (row) => (own ? own[row].startsWith(prefix) : row % 5 === 2);
    const part = (wanted) =>
      pick(
        data,
        range(data.inputs.length).filter((row) => isHeldOut(row) === wanted),
      );
    return [serial, { fit: part(false), test: part(true) }];
  };
  return new Map([...fleet].map(split));
}

function madeUpFleet(kind) {
  const [rows, noise, spread] = [given.rows ?? 200, given.noise ?? 0.003, given.spread ?? 0.03].map(Number);
  return new Map(simulatedFleet({ kind, rows, noise, spread, units: 21 }).map((unit, at) => [`${at}`, unit]));
}

const fleet = given.simulated ? madeUpFleet(given.simulated) : realFleet(positionals[0]);
const { reference, model } = calibrateFleet(new Map([...fleet].map(([serial, unit]) => [serial, unit.fit])), {
  reference: given.reference,
});
const referenceRows = fleet.get(reference).fit;
const others = [...fleet].filter(([serial]) => serial !== reference).map(([, unit]) => unit);
const [pilots, fresh] = [0, 1].map((parity) => others.filter((_, at) => at % 2 === parity));
const [alone, piloted, paper] = [{}, { pilots: pilots.map((unit) => unit.fit) }, { method: "paper" }].map(
  (options) => new Retrainer(model, referenceRows, options),
);
const counts = [...[4, 16].filter((count) => count < referenceRows.inputs.length), undefined];

const { classical, trained } = rivals(model);
const METHODS = {
  ...classical,
  "The paper's step": (unit) =>
    unit.inputs.length === referenceRows.inputs.length ? paper.retrain(unit).model : undefined,
  "Our single step": (unit) => alone.retrain(unit, { refine: false }).model,
  "Our default": (unit) => alone.retrain(unit).model,
  "Our default, with pilots": (unit) => piloted.retrain(unit).model,
  ...trained,
};

/** The units, measured at the rows that a retrainer plans. */
function measured(retrainer, count) {
  const rows = count && retrainer.plan(count);
  return fresh.map((unit) => ({ fit: rows ? pick(unit.fit, rows) : unit.fit, test: unit.test }));
}

const figure = (value) => (value < 1e-3 ? value.toExponential(1) : String(Number(value.toPrecision(2))));
const line = (cells) => console.log(`| ${cells.join(" | ")} |`);
function header(title) {
  console.log("");
  line([title, ...counts.map((count) => `${count ?? "All"} rows`)]);
  line(["---", ...counts.map(() => "---")]);
}

function score(calibrate, units) {
  const runs = units.map(({ fit, test }) => {
    const start = performance.now();
    const calibrated = calibrate(fit);
    return calibrated && { time: performance.now() - start, error: rmsOf(calibrated, test) };
  });
  return runs[0] && { error: median(runs.map((run) => run.error)), time: median(runs.map((run) => run.time)) };
}

function honesty(retrainer, units) {
  const runs = units.map(({ fit, test }) => {
    const { lower, upper } = retrainer.intervals(test.inputs, { unit: fit });
    const { model: own, report } = retrainer.retrain(fit);
    const inside = test.targets.flatMap((row, p) =>
      row.map((value, m) => lower[p][m] <= value && value <= upper[p][m]),
    );
    return { inside, ratio: pooled(report.expectedRms) / rmsOf(own, test) };
  });
  const inside = runs.flatMap((run) => run.inside);
  return `${((100 * inside.filter(Boolean).length) / inside.length).toFixed(1)}% (${median(runs.map((run) => run.ratio)).toFixed(2)})`;
}

console.log(`${fresh.length} units scored and ${pilots.length} pilots, with ${referenceRows.inputs.length} rows each.`);
header("Median held-out rms (ms a unit)");
const results = Object.entries(METHODS).map(([name, calibrate]) => [
  name,
  counts.map((count) => score(calibrate, measured(name.includes("pilots") ? piloted : alone, count))),
]);
for (const [name, cells] of results) {
  const shown = cells.map((cell, column) => {
    if (!cell) return "–";
    const isBest = results.every(([, other]) => !(other[column]?.error < cell.error));
    return `${isBest ? `**${figure(cell.error)}**` : figure(cell.error)} (${cell.time < 0.01 ? "0" : figure(cell.time)})`;
  });
  line([name, ...shown]);
}
header("Within the 95% interval (expected over true rms)");
for (const [name, retrainer] of Object.entries({ "No pilots": alone, "With pilots": piloted })) {
  line([name, ...counts.map((count) => honesty(retrainer, measured(retrainer, count)))]);
}
