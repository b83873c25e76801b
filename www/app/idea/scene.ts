// What the view's figures draw from.
import { type Model, type Retrained, Retrainer } from "mlp-retrain/slim";
import { type Points, pointsAt } from "./problem.js";

export type Step = "paper" | "auto";

/** The network trained at λ = 0, with both ways to retrain it. */
export class Reference {
  readonly points = pointsAt(0);
  readonly retrainers: Record<Step, Retrainer>;

  constructor(
    readonly model: Model,
    readonly iterations: number,
  ) {
    const prepare = (method: Step) => new Retrainer(model, this.points, { method });
    this.retrainers = { paper: prepare("paper"), auto: prepare("auto") };
  }

  /** One step and no refit, so that both methods get the same chance. */
  retrain(points: Points, step: Step): Retrained {
    return this.retrainers[step].retrain(points, { refine: false });
  }
}

/** The new unit as the visitor has set it, and its retrained network. */
export interface Scene extends Retrained {
  reference: Reference;
  lambda: number;
  step: Step;
  points: Points;
}
