import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { availableParallelism } from "node:os";
import { test } from "node:test";
import { calibrateFleet, Model, Network, Retrainer, train } from "mlp-retrain";
import * as worker from "mlp-retrain/worker";
import { root } from "../scripts/shell.mjs";
import { simulatedFleet } from "./support/fleet.mjs";
import { range } from "./support/simulated.mjs";

const fleet = simulatedFleet(12);
const [reference, unit, ...others] = fleet.values();
const { model } = train(reference);
/** Far more steps than a test would wait for. */
const ENDLESS = {
  method: "gradient-descent",
  learningRate: 1e-7,
  weightDecay: 0,
  maxIterations: 1_000_000,
  hidden: [64, 64],
};

const saved = (value) => JSON.stringify(value, (_, part) => (part instanceof Map ? [...part] : part));

function refusalOf(call) {
  try {
    call();
  } catch ({ code, message }) {
    return { code, message };
  }
  assert.fail("the call was not refused");
}

test("train gives a real Model with the synchronous bits, for every kind of option", async () => {
  const rich = {
    ...reference,
    inputs: { rows: 48, columns: 2, values: Float64Array.from(reference.inputs.flat()) },
    deviations: reference.targets.map((_, row) => [row === 5 ? Infinity : 0.02]),
    rowWeights: reference.targets.map((_, row) => 1 + (row % 2)),
    verificationRows: [7],
    describe() {},
  };
  const cases = [
    [reference, undefined],
    [rich, { hidden: [3], validation: unit, timeLimitMs: Infinity }],
    [unit, { start: model, maxIterations: 5 }],
    [new Proxy(unit, {}), { network: Network.layered([2, 4, 1], { activation: "tanh" }), onProgress() {} }],
  ];
  for (const [data, options] of cases) {
    const trained = await worker.train(data, options);
    assert.ok(trained.model instanceof Model);
    assert.equal(saved(trained), saved(train(data, options)));
  }
});

test("prepare gives a real Retrainer, which still lists its rejected pilots", async () => {
  const stub = { inputs: unit.inputs.slice(0, 3), targets: unit.targets.slice(0, 3) };
  const pilots = [...others, stub];
  const [seen, passes] = [[], []];
  const prepared = await worker.prepare(model, reference, { pilots, onProgress: (now) => seen.push(now) });
  const expected = new Retrainer(model, reference, { pilots, onProgress: (now) => passes.push(now.done) });
  assert.ok(prepared instanceof Retrainer);
  assert.deepEqual(prepared.save(), expected.save());
  assert.deepEqual(prepared.info, expected.info);
  assert.equal(prepared.info.rejectedPilots.at(-1).index, others.length);
  for (const data of [unit, stub]) assert.equal(saved(prepared.retrain(data)), saved(expected.retrain(data)));
  assert.ok(passes.length > others.length);
  assert.deepEqual(passes, range(passes.length + 1).slice(1));
  assert.deepEqual(
    seen.slice(0, 2).map(({ done }) => done),
    [0, 1],
  );
  assert.ok(seen.at(-1).done > passes.length && seen.at(-1).done === seen.at(-1).total);
});

test("calibrateFleet gives the synchronous result, bad units included", async () => {
  const mixed = new Map([
    ...fleet,
    ["text", { ...unit, targets: [["x"]] }],
    ["none", null],
    ["empty", { inputs: [], targets: [] }],
  ]);
  const options = { tolerance: { max: 1 }, train: { hidden: [5] } };
  const [actual, expected] = [await worker.calibrateFleet(mixed, options), calibrateFleet(mixed, options)];
  assert.deepEqual(JSON.parse(saved(actual)), JSON.parse(saved(expected)));
  assert.equal(actual.summary.failed, 3);
  assert.deepEqual(
    actual.units.get("S3").model.predict(unit.inputs),
    expected.units.get("S3").model.predict(unit.inputs),
  );
});

/** Runs `job`, and returns the workers that started meanwhile, each as a promise of its exit. */
async function workersOf(job) {
  const exits = [];
  const count = (thread) => exits.push(once(thread, "exit"));
  process.on("worker", count);
  await job().finally(() => process.off("worker", count));
  return exits;
}

const shared = { skip: availableParallelism() < 2 && "needs two cores" };

test("workers that share a fleet give the synchronous bits, in order, whatever its bad units", shared, async () => {
  const bad = [new Error("unread"), null, { ...unit, targets: [["x"]] }, { inputs: [[1]], targets: [[1]] }];
  const stub = ({ inputs, targets }) => ({ inputs: inputs.slice(0, 9), targets: targets.slice(0, 9) });
  const mixed = new Map(
    Array.from(simulatedFleet(8000).values(), (data, at) => [
      8000 - at,
      at % 97 === 0 ? bad[at % 4] : at % 5 ? data : stub(data),
    ]),
  );
  const options = { tolerance: { max: 0.2 }, refine: false };
  let actual;
  const exits = await workersOf(async () => {
    actual = await worker.calibrateFleet(mixed, options);
  });
  assert.ok(exits.length > 1 && exits.length <= availableParallelism(), `${exits.length} workers`);
  await Promise.all(exits);
  const expected = calibrateFleet(mixed, options);
  assert.deepEqual([...actual.units.keys()], [...mixed.keys()]);
  assert.deepEqual(JSON.parse(saved(actual)), JSON.parse(saved(expected)));
  assert.ok(actual.summary.failed >= 83 && actual.summary.ok > 6000);
});

/** Units of 900 rows, whose trial of networks outlasts the start of a worker many times over. */
const ridges = new Map(
  range(3).map((at) => {
    const inputs = range(900).map((row) => [(row % 30) / 30, Math.floor(row / 30) / 30]);
    const targets = inputs.map(([x, y], row) => [
      (1 + at / 50) * Math.abs(x - y * y) + 1e-3 * Math.sin(at + row * row),
    ]);
    return [`R${at}`, { inputs, targets }];
  }),
);

test("workers that share the trial of networks choose and train as one thread does", shared, async () => {
  const [counts, begun] = [[], new Set()];
  let actual;
  const onProgress = ({ stage, done, total }) => {
    if (begun.add(stage).size === 1) counts.push(done);
    assert.ok(done <= total);
  };
  const exits = await workersOf(async () => {
    actual = await worker.calibrateFleet(ridges, { onProgress });
  });
  assert.ok(exits.length > 1);
  assert.equal(saved(actual), saved(calibrateFleet(ridges)));
  assert.deepEqual(
    counts,
    counts.toSorted((a, b) => a - b),
  );
});

test("workers that share the pilots learn the family, and reject a pilot, as one thread does", shared, async () => {
  const [{ inputs, targets }] = ridges.values();
  const own = (at) =>
    targets.map(([z], row) => [(1 + at / 500) * z + (at === 7 ? 0.1 : 1e-3) * Math.sin(at + row ** 2.1)]);
  const pilots = new Map(range(40).map((at) => [`P${at}`, { inputs, targets: own(at) }]));
  const [options, counts] = [{ train: { hidden: [8] }, refine: false }, []];
  let [started, preparers] = [0, 0];
  const count = () => started++;
  const onProgress = ({ stage, done, total }) => {
    if (stage !== "preparing") return;
    preparers = started;
    counts.push(done);
    assert.ok(done < total);
  };
  process.on("worker", count);
  const actual = await worker.calibrateFleet(pilots, { ...options, onProgress });
  process.off("worker", count);
  assert.ok(preparers > 1);
  assert.deepEqual(
    counts,
    counts.toSorted((a, b) => a - b),
  );
  assert.deepEqual(
    actual.retrainer.info.rejectedPilots.map(({ serial }) => serial),
    ["P7"],
  );
  const expected = calibrateFleet(pilots, options);
  assert.deepEqual(actual.retrainer.save(), expected.retrainer.save());
  assert.equal(saved(actual), saved(expected));
});

test("an abort ends every worker of a fleet", shared, async () => {
  const controller = new AbortController();
  let started = 0;
  const abort = () => ++started === 2 && controller.abort();
  process.on("worker", abort);
  const job = () => worker.calibrateFleet(ridges, { signal: controller.signal });
  const exits = await workersOf(() => assert.rejects(job, { name: "AbortError" }));
  process.off("worker", abort);
  assert.ok(exits.length > 1);
  await Promise.all(exits);
});

test("a fleet with nothing to share starts one worker, however long it takes", async () => {
  const job = () => worker.calibrateFleet(new Map([...ridges].slice(0, 1)), { train: { hidden: [20] } });
  assert.equal((await workersOf(job)).length, 1);
});

test("the progress of 10,000 units is throttled, and has every stage and the end", async () => {
  const seen = [];
  const began = performance.now();
  const { units } = await worker.calibrateFleet(simulatedFleet(10_000), { onProgress: (now) => seen.push(now) });
  assert.equal(units.size, 10_000);
  assert.deepEqual([...new Set(seen.map(({ stage }) => stage))], ["training", "preparing", "retraining"]);
  assert.deepEqual(seen.at(-1), { stage: "retraining", done: 10_000, total: 10_000 });
  assert.ok(seen.length <= 6 + (performance.now() - began) / 50);
});

test("arguments are copied at the call, even by jobs that must wait their turn", async () => {
  const data = structuredClone(reference);
  const jobs = Array.from({ length: availableParallelism() + 3 }, () => worker.train(data));
  data.targets[0][0] = 1e6;
  for (const trained of await Promise.all(jobs)) assert.equal(saved(trained.model), saved(model));
});

test("a refusal rejects with the synchronous code and message", async () => {
  const calls = { ...worker };
  const twins = { train, calibrateFleet, prepare: (...args) => new Retrainer(...args) };
  for (const [name, ...args] of [
    ["train", reference, { hiden: [3] }],
    ["train", reference, { seed: Number.NaN }],
    ["train", reference, { start: {} }],
    ["train", reference, { start: 0 }],
    ["train", reference, { onProgress: 1 }],
    ["train", reference, { timeLimitMs: -1 }],
    ["train", { ...reference, weights: [] }],
    ["train", { inputs: [[1]], targets: [[Number.NaN]] }],
    ["prepare", {}, reference],
    ["prepare", model, reference, { pilots: fleet }],
    ["prepare", model, { inputs: [[1]], targets: [[1]] }],
    ["calibrateFleet", []],
    ["calibrateFleet", fleet, { train: { method: "bfgs", momentum: 0.5 } }],
    ["calibrateFleet", fleet, { reference: "absent" }],
    ["calibrateFleet", fleet, { train: { timeLimitMs: 1 } }],
  ]) {
    await assert.rejects(
      calls[name](...args),
      refusalOf(() => twins[name](...args)),
    );
  }
  await assert.rejects(worker.train(reference, { signal: new AbortController() }), { code: "invalid-option" });
});

test("a signal ends running and waiting jobs with its reason, and later jobs run", async () => {
  await assert.rejects(worker.train(reference, { signal: AbortSignal.abort() }), { name: "AbortError" });
  const controller = new AbortController();
  const reason = new Error("enough");
  const options = { ...ENDLESS, signal: controller.signal, onProgress: () => controller.abort(reason) };
  const jobs = Array.from({ length: 5 }, () => worker.train(reference, options));
  for (const outcome of await Promise.allSettled(jobs)) assert.equal(outcome.reason, reason);
  assert.deepEqual(getEventListeners(controller.signal, "abort"), []);
  assert.equal(saved((await worker.train(reference)).model), saved(model));
});

test("onProgress stops training by returning false, and ends any job by throwing", async () => {
  const { report } = await worker.train(reference, { ...ENDLESS, onProgress: () => false });
  assert.equal(report.stopReason, "stopped");
  const onProgress = () => assert.fail("from the callback");
  await assert.rejects(worker.calibrateFleet(fleet, { onProgress }), /from the callback/);
  await assert.rejects(worker.prepare(model, reference, { pilots: others, onProgress }), /from the callback/);
});

test("a synchronous job ends with what its onProgress throws, and a search for a plan counts its replays", () => {
  const stop = { onProgress: () => assert.fail("from the callback") };
  assert.throws(() => new Retrainer(model, reference, { pilots: others, ...stop }), /from the callback/);
  const retrainer = new Retrainer(model, reference, { pilots: others, tolerance: { max: 1 } });
  for (const search of [
    (options) => retrainer.evidence(options),
    (options) => retrainer.smallestPlan(undefined, options),
  ]) {
    assert.throws(() => search(stop), /from the callback/);
    const counts = [];
    assert.deepEqual(search({ onProgress: ({ replays }) => counts.push(replays) }), search());
    assert.ok(counts.length > others.length && counts.at(-1) === counts.length);
  }
});

test("Node waits for a job, and no longer", () => {
  const program = `import { train } from "mlp-retrain/worker";
    const data = ${JSON.stringify(reference)};
    train(data).then(() => console.log("trained"));
    train(data, { ...${JSON.stringify(ENDLESS)}, signal: AbortSignal.timeout(200) }).catch(() => console.log("aborted"));
    train(data, { hiden: 1 }).catch(() => console.log("refused"));`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "--eval", program], {
    cwd: root,
    timeout: 60_000,
  });
  assert.deepEqual(String(printed).trim().split("\n").sort(), ["aborted", "refused", "trained"]);
});
