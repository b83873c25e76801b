// In the worker: one method's training, with its own clock.
import { type Dataset, type StopReason, Trainer, type TrainerOptions } from "mlp-retrain/slim";

export type Axis = "iterations" | "time";

/** Where a racer has got to, and the way there. */
export interface Standing {
  trail: Record<Axis | "errors", number[]>;
  /** Of the best model so far: a row of outputs for each of the race's probes. */
  outputs: number[][];
  stopReason?: StopReason;
}

/** Strides grow with the count, so that a long race's trail stays short and evenly spread on a log axis. */
const STRIDE_SHARE = 0.02;
const LONGEST_STRIDE_MS = 20;

export class Racer {
  readonly #trainer: Trainer;
  readonly #trail: Standing["trail"];
  isDone: boolean;

  constructor(data: Dataset, options: TrainerOptions) {
    this.#trainer = new Trainer(data, options);
    const { error, done } = this.#trainer.progress;
    this.#trail = { iterations: [0], time: [0], errors: [error] };
    this.isDone = done;
  }

  /** Iterations, or milliseconds of its own computing. */
  reached(axis: Axis): number {
    return this.#trail[axis].at(-1) ?? 0;
  }

  stride(): void {
    const [iterations, time] = [this.reached("iterations"), this.reached("time")];
    const share = Math.min(STRIDE_SHARE, LONGEST_STRIDE_MS / time);
    this.step(Math.max(1, Math.floor(iterations * share)));
  }

  step(iterations: number): void {
    if (this.isDone) return;
    const start = performance.now();
    const { iteration, error, done } = this.#trainer.step(iterations);
    this.#trail.time.push(this.reached("time") + performance.now() - start);
    this.#trail.iterations.push(iteration);
    this.#trail.errors.push(error);
    this.isDone = done;
  }

  standing(probes: number[][]): Standing {
    const { model, report } = this.#trainer.result();
    return {
      trail: this.#trail,
      outputs: model.predict(probes),
      stopReason: this.isDone ? report.stopReason : undefined,
    };
  }

  dispose(): void {
    this.#trainer.dispose();
  }
}
