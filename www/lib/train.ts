import { core } from "./core.js";
import { fault } from "./errors.js";
import { begin, jsonIfAny, sendDataset } from "./exchange.js";
import type { TrainerHandle, TrainProgress, TrainReport, TrainSettings } from "./generated/core/mlp_retrain.js";
import { type Model, modelOf, modelState } from "./model.js";
import { type Network, networkState } from "./network.js";
import { checkCallback, checkCount, fieldsOf, toJson } from "./options.js";
import { receiveState, slotOf } from "./resident.js";
import type { Dataset } from "./types.js";

/** How to train. Every option has a default that suits most data. */
export interface TrainerOptions extends TrainSettings {
  /** Instead of `hidden`: this topology and these starting weights, working on the scaled values. */
  network?: Network;
  /** Instead of `hidden`: go on from this model, keeping its scaling. */
  start?: Model;
  /** Rows that are never fitted. The model that does best on them is kept, and training stops when none does better. */
  validation?: Dataset;
}

/** How to train in one call, and when to stop. */
export interface TrainOptions extends TrainerOptions {
  /** Called after each iteration. Return `false` to stop, with the best model so far. */
  onProgress?: (progress: TrainProgress) => unknown;
  /** Stop after the iteration in which this much time has passed. */
  timeLimitMs?: number;
}

/** A trained model, and how it went. */
export interface Trained {
  model: Model;
  report: TrainReport;
}

/** @internal Stages what JSON cannot carry. */
export function sendTrainOptions(options: TrainerOptions | undefined): object {
  const { network, start, validation, ...settings } = fieldsOf(options);
  return {
    settings,
    network: network == null ? undefined : slotOf(networkState(network)),
    start: start == null ? undefined : slotOf(modelState(start)),
    validation: validation == null ? undefined : (sendDataset(validation) ?? {}),
  };
}

let handleOf: (trainer: Trainer) => TrainerHandle;

/** Training, some iterations at a time. Any pattern of steps gives the same bits as {@link train}. */
export class Trainer {
  #handle: TrainerHandle | undefined;

  static {
    handleOf = (trainer) => {
      if (trainer.#handle === undefined) throw fault("disposed", "this Trainer has been disposed");
      return trainer.#handle;
    };
  }

  constructor(data: Dataset, options?: TrainerOptions) {
    begin();
    const request = toJson(sendTrainOptions(options));
    this.#handle = new (core().TrainerHandle)(request, jsonIfAny(sendDataset(data)));
  }

  /** Where training stands. */
  get progress(): TrainProgress {
    return JSON.parse(handleOf(this).progress());
  }

  /** Takes up to `iterations` more; none once training is done. */
  step(iterations = 1): TrainProgress {
    handleOf(this).step(checkCount(iterations, "iterations"));
    return this.progress;
  }

  /** The best model so far. Training can go on afterwards. */
  result(): Trained {
    const [shape, report] = handleOf(this).result().split("\n");
    return { model: modelOf(receiveState(shape)), report: JSON.parse(report) };
  }

  /** Frees its wasm memory now, rather than when it is collected. */
  dispose(): void {
    this.#handle?.free();
    this.#handle = undefined;
  }
}

/** Trains a model on `data`. */
export function train(data: Dataset, options?: TrainOptions): Trained {
  const steps = training(data, options);
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** @internal */
export function checkTimeLimit(timeLimitMs: unknown): void {
  if (timeLimitMs !== undefined && !(typeof timeLimitMs === "number" && timeLimitMs >= 0)) {
    throw fault("invalid-option", `timeLimitMs must be a number from 0, not ${String(timeLimitMs)}`);
  }
}

/** @internal {@link train}, with a pause after each call of `onProgress`. */
export function* training(data: Dataset, options?: TrainOptions): Generator<void, Trained> {
  const { onProgress, timeLimitMs, ...rest } = fieldsOf(options);
  checkCallback(onProgress, "onProgress");
  checkTimeLimit(timeLimitMs);
  const deadline = timeLimitMs === undefined ? undefined : performance.now() + timeLimitMs;
  const trainer = new Trainer(data, rest);
  try {
    const handle = handleOf(trainer);
    const stride = onProgress === undefined && deadline === undefined ? Infinity : 1;
    while (handle.step(0)) {
      handle.step(stride);
      if (onProgress?.(trainer.progress) === false) handle.stop(false);
      if (deadline !== undefined && performance.now() >= deadline) handle.stop(true);
      yield;
    }
    return trainer.result();
  } finally {
    trainer.dispose();
  }
}
