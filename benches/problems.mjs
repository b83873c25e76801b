// The simulated data and starting weights that the sections share.
import { generator, range } from "../tests/support/simulated.mjs";

export const SHAPES = {
  S: { sizes: [1, 13, 1], rows: 13 },
  M: { sizes: [4, 16, 16, 2], rows: 500 },
  L: { sizes: [8, 32, 32, 4], rows: 2000 },
};

/** Bishop's network, and the error that he trained it to. */
export const PAPER_TRAINING = { hidden: [13], scale: false, weightDecay: 0, targetError: 3.9e-8 };
/** The error of his step at λ = 0.1. */
export const PAPER_STEP_ERROR = 8.6e-6;

/** Imported late, so that importing can be timed and the build can come first. */
export const loadLibrary = () => import("mlp-retrain");

export const matrix = (rows) => ({
  rows: rows.length,
  columns: rows[0].length,
  values: Float64Array.from(rows.flat()),
});
export const nested = ({ rows, columns, values }) =>
  range(rows).map((row) => Array.from(values.subarray(row * columns, (row + 1) * columns)));
export const packed = (data) => ({ inputs: matrix(data.inputs), targets: matrix(data.targets) });
export const unpacked = (data) => ({ inputs: nested(data.inputs), targets: nested(data.targets) });

/** A smooth map from the cube [−1, 1]ⁿ. Units of one size share their inputs; `drift` bends a unit's targets. */
export function waves(inputCount, targetCount, rows, { noise = 0, drift = 0, seed = 1 } = {}) {
  const [place, scatter] = [generator(0), generator(seed)];
  const inputs = new Float64Array(rows * inputCount).map(() => 2 * place() - 1);
  const targets = new Float64Array(rows * targetCount).map((_, cell) => {
    const [first, target] = [Math.floor(cell / targetCount) * inputCount, cell % targetCount];
    let phase = 0;
    for (let i = 0; i < inputCount; i++) phase += Math.sin(2 + 1.3 * i + 2.4 * target) * inputs[first + i];
    const twist = inputs[first] * inputs[first + ((target + 1) % inputCount)];
    return Math.sin((1 + drift) * phase) + 0.2 * twist + drift + (noise && noise * scatter.normal());
  });
  return {
    inputs: { rows, columns: inputCount, values: inputs },
    targets: { rows, columns: targetCount, values: targets },
  };
}

/** {@link waves} for a network of these layers. */
export const wavesFor = (sizes, rows, options) => waves(sizes[0], sizes.at(-1), rows, options);

/** Glorot's uniform weights, in the package's order. */
export function startingWeights(sizes, seed = 0) {
  const random = generator(seed);
  const layer = (units, at) =>
    range(units * (sizes[at] + 1)).map(() => (2 * random() - 1) * Math.sqrt(6 / (units + sizes[at])));
  return Float64Array.from(sizes.slice(1).flatMap(layer));
}

/** A CSV of a dataset's rows, with the columns x0, x1, … and t0, t1, …. */
export function csvOf({ inputs, targets }) {
  const names = (letter, { columns }) => range(columns).map((column) => letter + column);
  const cells = ({ columns, values }, row) => range(columns).map((at) => values[row * columns + at].toFixed(6));
  const columns = { inputs: names("x", inputs), targets: names("t", targets) };
  const lines = range(inputs.rows).map((row) => [...cells(inputs, row), ...cells(targets, row)].join());
  return { columns, text: `${[...columns.inputs, ...columns.targets]}\n${lines.join("\n")}\n` };
}

/** The largest difference, as a share of the largest expected value. NaN if the lengths differ. */
export function gap(actual, expected) {
  if (actual.length !== expected.length) return NaN;
  let [difference, size] = [0, 0];
  for (let at = 0; at < expected.length; at++) {
    difference = Math.max(difference, Math.abs(actual[at] - expected[at]));
    size = Math.max(size, Math.abs(expected[at]));
  }
  return difference / size;
}
