import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eigen, Model, Network, Retrainer, Trainer, train } from "mlp-retrain";
import { scratch } from "./support/scratch.mjs";

const root = new URL("..", import.meta.url);
const fixture = (name) => JSON.parse(readFileSync(new URL(`tests/fixtures/${name}`, root), "utf8"));
const run = (command, ...words) => execFileSync(command, words, { cwd: root, encoding: "utf8" });

function assertClose(found, expected, tolerance, what) {
  assert.equal(found.length, expected.length, what);
  const allowed = tolerance * Math.max(1, ...expected.map(Math.abs));
  const at = expected.findIndex((value, index) => !(Math.abs(found[index] - value) <= allowed));
  assert.equal(at, -1, `${what}[${at}] is ${found[at]}, not ${expected[at]}`);
}

function rms(model, { inputs, targets }) {
  const errors = model.predict(inputs).flatMap((row, at) => row.map((value, column) => value - targets[at][column]));
  return Math.hypot(...errors) / Math.sqrt(errors.length);
}

function wave(rows, phase) {
  const inputs = Array.from({ length: rows }, (_, row) => [(row + phase) / rows]);
  return { inputs, targets: inputs.map(([x]) => [Math.sin(6 * x) + 0.1 * Math.sin(1e5 * x * x)]) };
}
const data = wave(40, 0);

test("the Hessian tools give JAX's answers through the package", () => {
  for (const { name, graph, loss, probed, given, answers } of fixture("derivatives/jax.json")) {
    const rows = given.inputs.length / graph.inputs;
    const matrix = (values) => values && { rows, columns: values.length / rows, values: Float64Array.from(values) };
    const network = Network.graph(graph, { loss }).withWeights(given.weights);
    const rowsGiven = {
      inputs: matrix(given.inputs),
      targets: matrix(given.targets),
      deviations: matrix(given.deviations?.map((deviation) => deviation || Infinity)),
      rowWeights: given.row_weights,
    };
    const probes = probed.map((row) => given.inputs.slice(row * graph.inputs, (row + 1) * graph.inputs));
    const shift = { inputs: matrix(given.input_shift), targets: matrix(given.target_shift) };
    const found = {
      outputs: network.predict(probes).flat(),
      error: [network.error(rowsGiven)],
      gradient: network.gradient(rowsGiven),
      hessian: network.hessian(rowsGiven).values,
      hessian_times: network.hessianTimes(rowsGiven, given.vector),
      gradient_shift: network.gradientShift(rowsGiven, shift),
      gauss_newton: network.gaussNewton(rowsGiven).values,
      jacobian: network.jacobian(probes).values,
      input_jacobian: network.inputJacobian(probes).values,
    };
    for (const [what, expected] of Object.entries(answers))
      assertClose(found[what], expected, 1e-12, `${name}: ${what}`);

    const size = given.weights.length;
    const diagonal = answers.hessian.filter((_, at) => at % (size + 1) === 0);
    assertClose(network.hessianDiagonal(rowsGiven), diagonal, 1e-12, `${name}: diagonal`);
    const { values, vectors } = eigen(network.hessian(rowsGiven));
    const last = Array.from(vectors.values.slice(-size));
    const stretched = last.map((value) => value * values.at(-1));
    assertClose(network.hessianTimes(rowsGiven, last), stretched, 1e-9, `${name}: last eigenvector`);
  }
});

test("steps of any length give the same bits as one call", () => {
  const options = { method: "momentum", batchSize: 8, maxIterations: 150, starts: 2, validation: wave(20, 0.3) };
  const trainer = new Trainer(data, options);
  for (let length = 0; !trainer.step(length).done; length++) {
    assert.equal(trainer.result().report.stopReason, "stopped");
    // Other work in the same module must not disturb it.
    train(wave(9, 0.5), { maxIterations: 2 });
  }
  assert.equal(JSON.stringify(trainer.result()), JSON.stringify(train(data, options)));
  trainer.dispose();
  assert.throws(() => trainer.step(), { code: "disposed" });
});

test("progress follows the history, and can end the training", () => {
  const seen = [];
  const { report } = train(data, { validation: wave(20, 0.3), onProgress: (progress) => seen.push(progress) });
  assert.deepEqual(
    seen.map(({ iteration, error, validationError, done }) => [iteration, error, validationError, done]),
    report.history.map((error, at) => [at, error, report.validationHistory[at], at === report.iterations]).slice(1),
  );
  const stopped = train(data, { onProgress: ({ iteration }) => iteration < 3 });
  assert.deepEqual([stopped.report.stopReason, stopped.report.iterations], ["stopped", 3]);
  assert.deepEqual(stopped.model.network.weights, train(data, { maxIterations: 3 }).model.network.weights);
  assert.throws(() => train(data, { onProgress: () => assert.fail("from the callback") }), /from the callback/);
});

test("a time limit ends the training after the iteration in which it passes", (t) => {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const { report } = train(data, { method: "gradient-descent", timeLimitMs: 45, onProgress: () => (now += 10) });
  assert.deepEqual([report.stopReason, report.iterations], ["time-limit", 5]);
  assert.match(report.message, /timeLimitMs/);
});

test("divergence gives a finite model and the remedy", () => {
  const { model, report } = train(data, { method: "gradient-descent", learningRate: 1e6 });
  assert.equal(report.stopReason, "diverged");
  assert.match(report.message, /Lower learningRate/);
  assert.ok(report.history.every(Number.isFinite) && rms(model, data) < 1);
});

test("bad options are refused by name", () => {
  for (const [options, message] of [
    [{ metod: "bfgs" }, /metod/],
    [{ method: "adam" }, /quickprop/],
    [{ method: "bfgs", batchSize: 4 }, /batchSize/],
    [{ weightDecay: "heavy" }, /weightDecay/],
    [{ maxIterations: 1.5 }, /maxIterations/],
    [{ timeLimitMs: -1 }, /timeLimitMs/],
  ]) {
    assert.throws(() => train(data, options), { code: "invalid-option", message });
  }
  assert.throws(() => train(data, { validation: { inputs: [[1, 2]], targets: [[1]] } }), /validation/);
});

for (const [name, source] of Object.entries(fixture("imported/scikit-learn.json"))) {
  const { layers, inputScaling, predictions, reference, unit, heldOut } = source;
  const load = (layers, layout) => Model.fromNetwork(Network.fromLayers({ layers, layout }), { inputScaling });

  test(`scikit-learn's ${name} predicts as it did there, from each layout`, () => {
    const transpose = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]));
    const turned = layers.map((layer) => ({ ...layer, weights: transpose(layer.weights) }));
    for (const model of [load(layers, "scikit-learn"), load(layers, "keras"), load(turned, "pytorch")]) {
      assertClose(model.predict(reference.inputs).flat(), predictions, 1e-13, "predictions");
    }
    assert.throws(() => load(layers, "pytorch"), { code: "invalid-network", message: /layout/ });
  });

  test(`scikit-learn's ${name} is retrained for a shifted unit, though it sits at no minimum`, (t) => {
    const model = load(layers, "scikit-learn");
    const retrainer = new Retrainer(model, reference);
    const [before, after] = [model, retrainer.retrain(unit).model].map((each) => rms(each, heldOut));
    const step = rms(retrainer.retrain(unit, { refine: false }).model, heldOut);
    t.diagnostic(`rms on new rows: ${before} before, ${step} after one step, ${after} in the end`);
    // The classes turn by 23 degrees, which is far from linear in the weights, so there the refit does most of the work.
    const [mostAfterStep, mostAfter] = name === "regressor" ? [0.25, 0.15] : [0.95, 0.4];
    assert.ok(step < mostAfterStep * before && after < mostAfter * before, `${step / before}, ${after / before}`);
  });
}

test("the time series example recovers from its drift", () => {
  const output = run(process.execPath, "examples/time-series.mjs");
  const [later, drifted, retrained] = Array.from(output.matchAll(/rms error (\S+)/g), (match) => Number(match[1]));
  assert.ok(later < 0.03 && drifted > 3 * later && retrained < 1.5 * later, output);
});

test("the Rust example calibrates a CSV, and names a missing column", (t) => {
  const folder = scratch(t);
  const lines = Object.entries({ low: 0.95, middle: 1, high: 1.05 }).flatMap(([serial, gain]) =>
    data.inputs.map(([raw], row) => [serial, raw, row % 5, Math.sin(2 * gain * raw) + 0.01 * (row % 5)].join()),
  );
  const file = join(folder, "fleet.csv");
  writeFileSync(file, ["serial,raw,temp,kPa", ...lines].join("\n"));

  const command = ["run", "--quiet", "--example", "calibrate_fleet", "--", file, "serial", "raw,temp"];
  const output = run("cargo", ...command, "kPa");
  assert.match(output, /^Trained on middle/);
  for (const serial of ["low", "high"]) {
    const [, before, after] = output.match(new RegExp(`${serial}: .*\\n  kPa: (\\S+) -> (\\S+)`)).map(Number);
    assert.ok(after < before / 20, output);
  }
  const refused = spawnSync("cargo", [...command, "bar"], { cwd: root, encoding: "utf8" });
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /bar/);
});

test("one row gets the same bits alone as among others", () => {
  for (const [sizes, activation] of [
    [[1, 13, 1], "sigmoid"],
    [[4, 9, 16, 5], "tanh"],
    [[7, 6, 4], "softplus"],
  ]) {
    const model = Model.fromNetwork(Network.layered(sizes, { activation }));
    const rows = Array.from({ length: 125 }, (_, row) =>
      Array.from({ length: sizes[0] }, (_, input) => Math.sin(row + 3 * input)),
    );
    assert.deepEqual(
      rows.map((row) => model.predictOne(row)),
      model.predict(rows),
    );
  }
});
