// Tables that are long enough to be estimated in tiles. All data are simulated.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as library from "mlp-retrain";
import {
  generator,
  pick,
  pooled,
  productionLine,
  range,
  rmsOf,
  simulatedFleet,
  withTargets,
} from "./support/simulated.mjs";

const { Retrainer, train } = library;
const NOISE = 0.003;

function shareWithin({ lower, upper }, { targets }) {
  const isWithin = targets.flatMap((row, at) => row.map((y, m) => lower[at][m] <= y && y <= upper[at][m]));
  return isWithin.filter(Boolean).length / isWithin.length;
}

describe("500 rows", () => {
  for (const kind of ["thermistor", "pressure", "gas"]) {
    const { model, piloted, fresh } = productionLine(library, { kind, rows: 500, units: 17, seed: 3 });

    test(`${kind}: sound units are ok, as good as trained, and have the error and intervals that they state`, () => {
      const shares = fresh.map(({ fit, test: others }) => {
        const { model: own, report } = piloted.retrain(fit);
        const error = rmsOf(own, others);
        assert.equal(report.status, "ok", report.reasons.join());
        assert.ok(error < 1.1 * rmsOf(train(fit, { start: model }).model, others));
        assert.ok(Math.abs(Math.log(error / pooled(report.expectedRms))) < Math.log(1.3));
        return shareWithin(piloted.intervals(others.inputs, { unit: fit }), others);
      });
      const share = shares.reduce((sum, own) => sum + own) / shares.length;
      assert.ok(share > 0.92 && share < 0.99, `${share}`);
    });

    test(`${kind}: a bad reading is found in any part of the table, and alone`, () => {
      for (const bad of range(38).map((at) => 5 + 13 * at)) {
        const spoilt = withTargets(fresh[0].fit, (y, row, m) => (row === bad && m === 0 ? y + 20 * NOISE : y));
        assert.deepEqual(piloted.retrain(spoilt, { refine: false }).report.outliers, [bad]);
      }
    });

    test(`${kind}: a noisy unit is called so, and no time is spent on training it`, () => {
      const random = generator(1);
      const { report } = piloted.retrain(withTargets(fresh[0].fit, (y) => y + 20 * NOISE * random.normal()));
      assert.ok(report.findings.some(({ code }) => code === "noisy"));
      assert.doesNotMatch(report.route, /trained/);
    });

    test(`${kind}: a loaded retrainer and reversed rows give the same bits`, () => {
      const { fit } = fresh[1];
      const again = Retrainer.load(piloted.save()).retrain(pick(fit, range(500).reverse()));
      assert.deepEqual(again.model.network.weights, piloted.retrain(fit).model.network.weights);
    });
  }
});

test("many repeats of a few settings still speak for the whole range", () => {
  const [reference, unit] = simulatedFleet({ kind: "thermistor", rows: 41, units: 2, noise: 0, seed: 4 });
  const random = generator(2);
  const noisy = (data) => withTargets(data, (y) => y + NOISE * random.normal());
  const measured = noisy(reference.fit);
  const retrainer = new Retrainer(train(measured).model, measured);
  const [once, repeated] = [1, 100].map((repeats) => {
    const rows = range(6 * repeats).map((at) => 8 * (at % 6));
    return retrainer.retrain(noisy(pick(unit.fit, rows)));
  });
  assert.ok(rmsOf(repeated.model, unit.test) < rmsOf(once.model, unit.test));
  assert.ok(repeated.report.expectedRms[0] < 1.2 * once.report.expectedRms[0]);
});

describe("130 settings", () => {
  const random = generator(5);
  const measure = (data, repeats, noise = NOISE) => {
    const rows = range(repeats * data.inputs.length).map((at) => at % data.inputs.length);
    return withTargets(pick(data, rows), (y) => y + noise * random.normal());
  };
  const [reference, ...others] = simulatedFleet({ kind: "pressure", rows: 130, units: 19, noise: 0, seed: 6 });
  const line = (repeats) => {
    const [measured, pilots] = [[reference], others.slice(0, 10)].map((units) =>
      units.map(({ fit }) => measure(fit, repeats)),
    );
    return new Retrainer(train(measured[0]).model, measured[0], { pilots });
  };
  const fresh = others.slice(10);

  test("repeats bias no model, and none is taken for a bad reading", () => {
    const retrainer = line(5);
    for (const { fit, test: elsewhere } of fresh) {
      const { model, report } = retrainer.retrain(measure(fit, 5));
      const errors = model.predict(fit.inputs).map(([y], row) => y - fit.targets[row][0]);
      assert.ok(Math.abs(errors.reduce((sum, error) => sum + error) / errors.length) < 0.25 * NOISE);
      assert.equal(report.status, "ok", report.reasons.join());
      const ratio = report.expectedRms[0] / rmsOf(model, measure(elsewhere, 1));
      assert.ok(ratio > 0.9 && ratio < 1.5, `${ratio}`);
    }
  });

  test("no unit passes while its own rows miss the rms tolerance", () => {
    const retrainer = line(1);
    const points = pick(fresh[0].fit, retrainer.plan(40));
    const [fine, coarse] = [measure(points, 5), measure(pick(points, [0]), 20, 10 * NOISE)];
    const unit = {
      inputs: [...fine.inputs, ...coarse.inputs],
      targets: [...fine.targets, ...coarse.targets],
      deviations: [...fine.targets.map(() => [1]), ...coarse.targets.map(() => [10])],
    };
    const [rms] = retrainer.retrain(unit).report.rmsAfter;
    const statusAt = (limit) => retrainer.retrain(unit, { tolerance: { rms: limit } }).report.status;
    assert.deepEqual([statusAt(0.99 * rms), statusAt(1.5 * rms)], ["incomplete", "ok"]);
  });
});

test("a refit of 105 rows ends about as near the true curve as training does", () => {
  const random = generator(4);
  const inputs = range(105).map((at) => [(at % 21) / 10 - 1, Math.floor(at / 21) / 2 - 1]);
  const curve = (size) => {
    const [pace, phase] = [3 + size * random.normal(), size * random.normal()];
    const truth = { inputs, targets: inputs.map(([x, t]) => [Math.sin(pace * x + phase) * (1 + 0.3 * t)]) };
    return { truth, fit: withTargets(truth, (y) => y + 0.002 * random.normal()) };
  };
  const [reference, units] = [curve(0).fit, range(38).map(() => curve(0.3))];
  const { model } = train(reference, { hidden: [10] });
  const retrainer = new Retrainer(model, reference, { pilots: units.slice(0, 8).map(({ fit }) => fit) });
  const errorOf = (job) => pooled(units.slice(8).map(({ fit, truth }) => rmsOf(job(fit).model, truth)));
  const ratio = errorOf((fit) => retrainer.retrain(fit)) / errorOf((fit) => train(fit, { start: model }));
  assert.ok(ratio < 1.05, `${ratio}`);
});
