// Toulson's use case: predict a series from its own past, with sigmoid outputs, and retrain once it has drifted.
// Run it with `node examples/time-series.mjs` after `npm run build`.
import { Retrainer, train } from "mlp-retrain";

const LAGS = 3;

/** Simulated: Hénon's chaotic map, read with a little noise. Its `strength` is what drifts. */
function simulate(length, strength) {
  let [value, previous, seed] = [0.1, 0.1, 1];
  return Array.from({ length }, () => {
    [value, previous] = [1 - strength * value * value + 0.3 * previous, value];
    seed = (seed * 48271) % 2147483647;
    return value + 0.02 * (seed / 2147483647 - 0.5);
  });
}

/** A row for each value, with the values before it as inputs. */
function lagged(series) {
  const targets = series.slice(LAGS).map((value) => [value]);
  return { inputs: targets.map((_, row) => series.slice(row, row + LAGS)), targets };
}

function show(label, model, { inputs, targets }) {
  const errors = model.predict(inputs).map(([predicted], row) => predicted - targets[row][0]);
  console.log(`${label}: rms error ${(Math.hypot(...errors) / Math.sqrt(errors.length)).toFixed(4)}`);
}

// Validate on the later part, never on shuffled rows, whose neighbours would give the answer away.
const series = simulate(600, 1.4);
const [earlier, later] = [lagged(series.slice(0, 400)), lagged(series.slice(400))];
const { model, report } = train(earlier, { hidden: [8], outputActivation: "sigmoid", validation: later });
console.log(`A simulated series, learnt in ${report.iterations} iterations. ${report.message}`);
show("The later part", model, later);

// Retrain on the first hundred values after the drift, and judge on the rest.
const drifted = simulate(400, 1.3);
const [recent, future] = [lagged(drifted.slice(0, 100)), lagged(drifted.slice(100))];
show("After the drift", model, future);
const retrained = new Retrainer(model, earlier).retrain(recent);
show(`Retrained (${retrained.report.route})`, retrained.model, future);
