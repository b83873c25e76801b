// Simulated fleets with a known truth, for tests and benchmarks.

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
export const pick = (data, rows) => ({
  inputs: rows.map((row) => data.inputs[row]),
  targets: rows.map((row) => data.targets[row]),
});

/** Seeded uniform numbers on [0, 1) by Mulberry32, with `normal()` beside them. */
export function generator(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const uniform = () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  uniform.normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return uniform;
}

/** Over all rows and targets. */
export function rmsOf(model, { inputs, targets }) {
  const errors = model.predict(inputs).flatMap((row, at) => row.map((y, target) => y - targets[at][target]));
  return Math.sqrt(errors.reduce((sum, error) => sum + error * error, 0) / errors.length);
}

/** One rms from one per target. */
export const pooled = (values) => Math.hypot(...values) / Math.sqrt(values.length);

// Each maps a point of the unit cube, a unit's six traits and a source of noise to a row. Targets vary by about 1.
const SENSORS = {
  // A curve with gain, offset and shape errors.
  thermistor: {
    inputs: 1,
    row: ([x], p, noise) => [
      [x],
      [((3 + 3 * p[0]) * Math.log(1 + (3 + 3 * p[1]) * x)) / 1.4 + p[2] + 0.3 * p[3] * Math.sin(5 * x) + noise()],
    ],
  },
  // The rig sets the target, and the unit's raw reading is an input: Δx rather than Δt.
  pressure: {
    inputs: 2,
    row: ([load, heat], p, noise) => {
      const raw =
        (1 + p[0]) * load * (1 - (0.2 + p[1]) * heat) -
        (0.12 + 0.5 * p[2]) * load ** 2 +
        0.3 * p[3] +
        (0.05 + 0.3 * p[4]) * heat ** 2;
      return [[1e4 * (raw + 0.22 * noise()), 125 * heat - 40], [3.5 * load]];
    },
  },
  // Three inputs, and two targets of which the second is the noisier.
  gas: {
    inputs: 3,
    row: ([a, b, c], p, noise) => [
      [a, b, c],
      [
        (2.5 + 2.5 * p[0]) * Math.tanh((2 + 2 * p[1]) * a - b) + p[2] * c + noise(),
        (2 + 2 * p[3]) * Math.exp(-(1 + p[4]) * b) * (1 + c * a) + p[5] * Math.sin(4 * a * c) + 3 * noise(),
      ],
    ],
  },
};

export const KINDS = Object.keys(SENSORS);

/** Units with the same `rows` test points, and 200 `test` rows elsewhere. Traits are normal with deviation `spread`. */
export function simulatedFleet({ kind, units = 20, rows = 100, noise = 0.003, spread = 0.03, seed = 1 }) {
  const [random, sensor] = [generator(seed), SENSORS[kind]];
  // Evenly spaced along the first axis, and a low-discrepancy sequence along the others.
  const point = (at) => [at / (rows - 1), (at * 0.618034 + 0.5) % 1, (at * 0.414214) % 1].slice(0, sensor.inputs);
  const elsewhere = range(200).map(() => range(sensor.inputs).map(() => 0.03 + 0.94 * random()));
  return range(units).map(() => {
    const traits = range(6).map(() => spread * random.normal());
    const measure = (points) => {
      const measured = points.map((at) => sensor.row(at, traits, () => noise * random.normal()));
      return { inputs: measured.map(([inputs]) => inputs), targets: measured.map(([, targets]) => targets) };
    };
    return { fit: measure(range(rows).map(point)), test: measure(elsewhere) };
  });
}

/** Bishop's data: t = x^(2 + λ) at equally spaced points of [0, 1]. */
export function powerLaw(lambda, points = 13) {
  const inputs = range(points).map((at) => [at / (points - 1)]);
  return { inputs, targets: inputs.map(([x]) => [x ** (2 + lambda)]) };
}

/** A trained reference, with pilots and fresh units, from {@link simulatedFleet}. */
export function productionLine({ train, Retrainer }, options) {
  const [reference, ...others] = simulatedFleet({ units: 21, ...options });
  const { model } = train(reference.fit);
  const pilots = others.slice(0, 10).map((unit) => unit.fit);
  const [alone, piloted] = [undefined, { pilots }].map((given) => new Retrainer(model, reference.fit, given));
  return { reference, model, pilots, fresh: others.slice(10), alone, piloted };
}

/** The same rows with each target passed through `change(value, row, target)`. */
export function withTargets(data, change) {
  return {
    ...data,
    targets: data.targets.map((values, row) => values.map((value, target) => change(value, row, target))),
  };
}
