// Whole fleets with the default settings, and a production line of units that are measured at a few rows.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { KINDS, median, pick, range, rmsOf, simulatedFleet } from "../../tests/support/simulated.mjs";
import { inFreshNode } from "../harness/hosts.mjs";
import { count, duration, figure, table, times } from "../harness/report.mjs";
import { timeOnce } from "../harness/timing.mjs";
import { gap, loadLibrary } from "../problems.mjs";

const GOAL_MS = 3000;
const SIMULATED = [...KINDS.map((kind) => ({ kind, units: 20, rows: 100 })), { kind: "gas", units: 200, rows: 600 }];
const LINE = { units: 10_000, distinct: 500, rows: 16 };
const LINES = [
  { kind: "thermistor", inputs: "fixed", pilots: 0 },
  { kind: "gas", inputs: "fixed", pilots: 0 },
  { kind: "gas", inputs: "fixed", pilots: 12 },
  { kind: "pressure", inputs: "shifted", pilots: 0 },
  { kind: "pressure", inputs: "shifted", pilots: 12 },
];

export async function timeFleet(source) {
  const [{ calibrateFleet, readTable }, worker] = [await loadLibrary(), await import("../../dist/worker.node.js")];
  const fleet = source.file
    ? readTable(readFileSync(source.file)).fleet(source.columns)
    : new Map(simulatedFleet(source).map(({ fit }, at) => [`S${at}`, fit]));
  const direct = await timeOnce(() => calibrateFleet(fleet));
  const threaded = await timeOnce(() => worker.calibrateFleet(fleet));
  const weightsOf = ({ result }) => [...result.units.values()].flatMap(({ model }) => [...model.network.weights]);
  if (gap(weightsOf(threaded), weightsOf(direct)) !== 0) throw new Error("the worker gives other weights");
  const { units, reference, model } = direct.result;
  const calibrated = [...units.values()].filter(({ report }) => report.status !== "failed").length;
  const size = `${units.size} × ${count(fleet.get(reference).inputs.length)}`;
  return { size, weights: model.network.weights.length, calibrated, ms: direct.ms, workerMs: threaded.ms };
}

export async function timeLine({ kind, pilots }) {
  const { train, Retrainer } = await loadLibrary();
  const [reference, ...others] = simulatedFleet({ kind, units: 1 + pilots + LINE.distinct });
  const { model } = train(reference.fit);
  const retrainer = new Retrainer(model, reference.fit, { pilots: others.splice(0, pilots).map(({ fit }) => fit) });
  const plan = retrainer.plan(LINE.rows);
  const measured = others.map(({ fit }) => pick(fit, plan));
  const { ms, result } = await timeOnce(() =>
    range(LINE.units).map((at) => retrainer.retrain(measured[at % LINE.distinct])),
  );
  const before = median(others.map(({ test }) => rmsOf(model, test)));
  const after = median(others.map(({ test }, at) => rmsOf(result[at].model, test)));
  if (!(after < before)) throw new Error(`retraining did not improve the ${kind} units`);
  return { ms, before, after };
}

export async function fleets(findings, { fleets: files }) {
  const judge = (ms, job) =>
    `${findings.target(GOAL_MS / ms, `${job}: ${duration(ms)}, for ${duration(GOAL_MS)}`)}, ${times(GOAL_MS / ms)}`;
  const [whole, lines] = [[], []];
  for (const source of [...SIMULATED, ...files]) {
    const name = source.file ? basename(source.file) : `simulated ${source.kind}`;
    const { size, weights, calibrated, ms, workerMs } = await inFreshNode(import.meta.url, "timeFleet", source);
    whole.push([
      name,
      size,
      weights,
      calibrated,
      duration(ms),
      duration(workerMs),
      judge(ms, `\`calibrateFleet\` on ${name}, ${size}`),
    ]);
  }
  for (const line of LINES) {
    const name = `${line.kind}, ${line.inputs} inputs, ${line.pilots} pilots`;
    const { ms, before, after } = await inFreshNode(import.meta.url, "timeLine", line);
    lines.push([name, figure(before), figure(after), duration(ms), judge(ms, `${count(LINE.units)} units of ${name}`)]);
  }
  const goal = `Within ${duration(GOAL_MS)}`;
  return [
    table(["`calibrateFleet`", "Units × rows", "Weights", "Calibrated", "First call", "In a worker", goal], whole),
    `${count(LINE.units)} calls of \`retrain\` on ${LINE.rows} planned rows, going round ${LINE.distinct} simulated units. The rms is the median unit's, on other rows.`,
    table(["Line", "rms before", "rms after", "Time", goal], lines),
  ].join("\n\n");
}
