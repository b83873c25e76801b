// Trains the paper's network, and times the jobs of its Table I.
import { Model, Retrainer, train } from "mlp-retrain/slim";
import { serve } from "../common/serve.js";
import { errorOf, pointsAt, TRAINING } from "./problem.js";

/** Far above the millisecond to which some browsers round their clocks. */
const LEAST_TIMED_MS = 200;
const [LAMBDA, PAPERS_ERROR] = [0.1, 8.6e-6];

/** Mean seconds a call, in batches that double so that reading the clock costs nothing. */
function timed(job: (run: number) => unknown): { seconds: number; runs: number } {
  job(0);
  const start = performance.now();
  let runs = 0;
  while (performance.now() - start < LEAST_TIMED_MS) for (const end = 2 * runs + 1; runs < end;) job(runs++);
  return { seconds: (performance.now() - start) / 1000 / runs, runs };
}

const api = {
  train(seed: number) {
    const { model, report } = train(pointsAt(0), { ...TRAINING, seed });
    return { saved: model.toJSON(), iterations: report.iterations };
  },

  /** Table I, row by row, and the error that the step reached. */
  time(saved: unknown) {
    const [model, reference, unit] = [Model.fromJSON(saved), pointsAt(0), pointsAt(LAMBDA)];
    const { hidden, ...refit } = { ...TRAINING, targetError: PAPERS_ERROR };
    const prepare = () => new Retrainer(model, reference, { method: "paper" });
    const retrainer = prepare();
    const targets = [unit.targets.flat()];
    const rows = [
      timed((seed) => train(unit, { ...refit, hidden, seed })),
      timed(() => train(unit, { ...refit, start: model })),
      timed(() => prepare().dispose()),
      timed(() => retrainer.stepMany(targets)),
    ];
    return { rows, error: errorOf(model.withWeights(retrainer.stepMany(targets).values), unit) };
  },
};

export type Api = typeof api;
serve(api);
