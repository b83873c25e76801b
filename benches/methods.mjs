// Prints the table of methods in docs/training.md. Run it with `node benches/methods.mjs` after `npm run build`.
import { cpus } from "node:os";
import { train } from "mlp-retrain";

const SEEDS = [0, 1, 2, 3, 4];
const MOST_ITERATIONS = 5000;
const METHODS = [
  "gradient-descent",
  "momentum",
  "quickprop",
  "delta-bar-delta",
  "diagonal-newton",
  "conjugate-gradient",
  "memoryless-bfgs",
  "lbfgs",
  "bfgs",
  "newton",
  "levenberg-marquardt",
];

/** Simulated rows, spread evenly through a cube by irrational strides. */
function sample(rows, inputCount, truth) {
  const strides = [2, 3, 5, 7, 11, 13].slice(0, inputCount).map(Math.sqrt);
  const inputs = Array.from({ length: rows }, (_, row) => strides.map((stride) => 2 * ((row * stride) % 1) - 1));
  return { inputs, targets: inputs.map((input) => truth(...input)) };
}

const points = Array.from({ length: 13 }, (_, point) => point / 12);
const surface = sample(200, 2, (a, b) => [Math.sin(2 * a) * Math.cos(b) + a * b]);
const classes = sample(200, 2, (a, b) => [a * b > 0.15, a * b < -0.15, Math.abs(a * b) <= 0.15].map(Number));
const wide = sample(300, 6, (a, b, c, d, e, f) => [Math.sin(a + b * c) + d * e - f * f]);
const errorAt = (rms, { targets }) => 0.5 * targets.length * rms ** 2;
const PROBLEMS = {
  "Bishop's": [
    { inputs: points.map((x) => [x]), targets: points.map((x) => [x * x]) },
    { hidden: [13], targetError: 3.9e-8 },
  ],
  "Rough fit": [surface, { hidden: [12], targetError: errorAt(0.03, surface) }],
  "Close fit": [surface, { hidden: [12], targetError: errorAt(0.001, surface) }],
  Classes: [classes, { hidden: [8], outputActivation: "softmax", targetError: 10 }],
  Deep: [wide, { hidden: [16, 16], activation: "tanh", targetError: errorAt(0.03, wide) }],
};

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function cell(method, [data, options]) {
  const runs = [];
  for (const seed of SEEDS) {
    const start = performance.now();
    const { report } = train(data, { ...options, method, seed, weightDecay: 0, maxIterations: MOST_ITERATIONS });
    const run = { iterations: report.iterations, time: performance.now() - start };
    runs.push(report.stopReason === "target-reached" ? run : { iterations: Infinity, time: Infinity });
    if (runs.filter(({ time }) => time === Infinity).length > SEEDS.length / 2) return "–";
  }
  const time = Number(median(runs.map((run) => run.time)).toPrecision(2));
  return `${median(runs.map((run) => run.iterations))} (${time} ms)`;
}

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

// Lets the engine finish compiling before anything is timed.
for (const method of METHODS) train(surface, { method, maxIterations: 100 });
printRow(["Method", ...Object.keys(PROBLEMS)]);
console.log(`|---|${"---:|".repeat(Object.keys(PROBLEMS).length)}`);
for (const method of METHODS) printRow([`\`${method}\``, ...Object.values(PROBLEMS).map((each) => cell(method, each))]);
console.log(`\nMeasured by \`node benches/methods.mjs\` in Node ${process.versions.node} on ${cpus()[0].model}.`);
