// The paper's problem: t = x^(2+λ) at 13 points, for a 1-13-1 network.
import type { Dataset, Model, TrainOptions } from "mlp-retrain";
import { asRows, column, spaced } from "../common/numbers.js";

export type Points = Dataset<number[][]>;

export const XS = spaced(0, 1, 13);

/** As in the paper: its method, no weight decay, and its final error. */
export const TRAINING = {
  hidden: [13],
  method: "memoryless-bfgs",
  weightDecay: 0,
  targetError: 3.9e-8,
} satisfies TrainOptions;

export const truth = (x: number, lambda: number) => x ** (2 + lambda);

export function pointsAt(lambda: number): Points {
  return { inputs: asRows(XS), targets: XS.map((x) => [truth(x, lambda)]) };
}

export const outputs = (model: Model, xs: number[]) => column(model.predict(asRows(xs)), 0);

export function residuals(model: Model, { inputs, targets }: Points): number[] {
  return model.predict(inputs).map(([y], at) => y - targets[at][0]);
}

/** The paper's E: half the sum of squares. */
export const errorOf = (model: Model, points: Points) =>
  residuals(model, points).reduce((sum, r) => sum + (r * r) / 2, 0);
