// The steps of a fleet's job, for one thread to take in turn or for workers to share. src/wasm/fleet.rs is the other half.
import { core } from "./core.js";
import { begin, beginWith, Reply, sendVector } from "./exchange.js";
import type { FleetOptions } from "./fleet.js";
import type { FleetHandle, FleetProgress, JobHandle, TrainReport } from "./generated/core/mlp_retrain.js";
import { listenerOf, toJson } from "./options.js";
import { type Retrainer, retrainerOf, slotIfAny } from "./retrainer.js";
import { sendTrainOptions } from "./train.js";
import type { Dataset } from "./types.js";

export type FleetUnit = readonly [serial: string, data: Dataset | Error];
export type Prepared = { retrainer: Retrainer; training: TrainReport };
type OnProgress = ((progress: FleetProgress) => void) | undefined;

const replied = () => new Reply().vector(core().outbox_length());

export function addUnits(handle: FleetHandle, units: Iterable<FleetUnit>): void {
  for (const [serial, data] of units) {
    try {
      if (data instanceof Error) throw data;
      handle.add(String(serial), beginWith(data));
    } catch (error) {
      handle.add_refused(String(serial), (error as Error).message);
    }
  }
}

/** `central` holds the places of the reference and of the others that the trial needs, which alone can start the same job. */
export function startJob(units: FleetHandle, { train, like, ...settings }: FleetOptions, areCentral: boolean) {
  begin();
  const job = units.start(toJson(settings), slotIfAny(like), areCentral, ...sendTrainOptions(train));
  return { job, central: Array.from(replied()) };
}

/** One run of the trial of networks. */
export function runTrial(job: JobHandle, at: number, onProgress: OnProgress): Float64Array {
  job.run(at, listenerOf(onProgress));
  return replied();
}

/** A pass over the pilots: what they all need, and each one's rows. */
export type Survey = { shared: Uint8Array; members: Uint8Array[] };

/**
 * Makes the trial's runs that `known` lacks, and goes on to the retrainer. If `isShared`, it yields each survey, and
 * must be resumed with an answer for each member.
 */
export function* preparing(
  { job, units, isShared }: { job: JobHandle; units: FleetHandle; isShared: boolean },
  known: (Float64Array | undefined)[],
  onProgress: OnProgress,
): Generator<Survey, Prepared, Uint8Array[]> {
  const runs = Array.from({ length: job.runs() }, (_, at) => known[at] ?? runTrial(job, at, onProgress));
  begin();
  for (const outputs of runs) sendVector(outputs, "outputs");
  const preparation = job.prepare(units, isShared, listenerOf(onProgress));
  try {
    for (let answers: Uint8Array[] = []; ;) {
      const handle = preparation.resume(answers);
      if (handle) return { retrainer: retrainerOf(handle), training: JSON.parse(preparation.training()) };
      const [shared, ...members] = preparation.request();
      answers = yield { shared, members };
    }
  } finally {
    preparation.free();
  }
}
