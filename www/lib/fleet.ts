import { core } from "./core.js";
import { checkFleetSize } from "./exchange.js";
import { addUnits, type Prepared, preparing, startJob } from "./fleet-steps.js";
import type {
  FleetProgress,
  FleetSettings,
  FleetSummary,
  JobHandle,
  TrainReport,
} from "./generated/core/mlp_retrain.js";
import type { Model } from "./model.js";
import { checkCallback, fieldsOf } from "./options.js";
import { checkMap, handleOf, type Retrained, type Retrainer, receiveUnit } from "./retrainer.js";
import type { TrainerOptions } from "./train.js";
import type { Dataset } from "./types.js";

/** How to calibrate a fleet. */
export interface FleetOptions extends FleetSettings {
  /** How to train on the reference unit. */
  train?: TrainerOptions;
  /** A model whose topology and scaling to keep, so that its firmware takes the new units' blobs. */
  like?: Model;
  /** Called after each iteration of training, each pass over a pilot and each unit. Throw from it to end the job. */
  onProgress?: (progress: FleetProgress) => void;
}

/** A calibrated fleet. */
export interface Calibration {
  /** The unit that was trained on. */
  reference: string;
  /** Its model. */
  model: Model;
  /** How that training went. */
  training: TrainReport;
  /** Ready for more units. */
  retrainer: Retrainer;
  /** Each unit's model and report, in the order given. */
  units: Map<string, Retrained>;
  /** The yield, and any warnings. */
  summary: FleetSummary;
}

/**
 * The whole job: pick a reference unit, train on it, prepare, and retrain every unit (the reference too). The fully
 * measured units serve as pilots for the others. A unit with bad data, or given as an error, gets a failed report and
 * stops nothing.
 */
export function calibrateFleet(fleet: ReadonlyMap<string, Dataset | Error>, options?: FleetOptions): Calibration {
  const { onProgress, ...rest } = fieldsOf(options);
  checkCallback(onProgress, "onProgress");
  checkMap(fleet, "datasets");
  checkFleetSize(fleet.values());
  const [given, serials, units] = [new (core().FleetHandle)(), [...fleet.keys()], new Map<string, Retrained>()];
  let job: JobHandle | undefined;
  try {
    addUnits(given, fleet);
    const started = startJob(given, rest, false);
    job = started.job;
    const alone = preparing({ job, units: given, isShared: false }, [], onProgress);
    const { retrainer, training } = alone.next().value as Prepared;
    for (const serial of serials) {
      units.set(serial, receiveUnit(retrainer, given.retrain_next(handleOf(retrainer), rest.refine)));
      onProgress?.({ stage: "retraining", done: units.size, total: serials.length });
    }
    const [reference, summary] = [String(serials[started.central[0]]), JSON.parse(given.summary(handleOf(retrainer)))];
    return { reference, model: retrainer.model, training, retrainer, units, summary };
  } finally {
    job?.free();
    given.free();
  }
}
