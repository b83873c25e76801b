// What crosses between a caller and its worker. Cloning drops methods, so objects cross as their plain states.
import { fault } from "./errors.js";
import { packDataset, Reply } from "./exchange.js";
import type { FleetUnit, Survey } from "./fleet-steps.js";
import type { FleetSettings, FleetSummary, RejectedPilot, TrainReport } from "./generated/core/mlp_retrain.js";
import type { State } from "./resident.js";
import { type Retrained, type Retrainer, type RetrainerOptions, receiveUnit, restoreRetrainer } from "./retrainer.js";
import type { PackedTrainOptions } from "./train.js";
import type { Dataset } from "./types.js";

export type PackedRetrainer = { saved: Uint8Array; rejectedPilots: RejectedPilot[] };
export type Finished = { retrainer: PackedRetrainer; training: TrainReport };
export type PackedFleetOptions = { settings: FleetSettings; train: PackedTrainOptions; like?: State };
/** Some units as the wasm replied with them, end to end, which clones many times faster than their objects. */
export type Batch = { numbers: Float64Array; findings: (string | undefined)[] };

/** What a worker can be asked, and its answer. The first two are whole jobs, and the rest are a fleet's, in order. */
export interface Steps {
  train: {
    request: { data: Dataset; options: PackedTrainOptions; timeLimitMs?: number };
    result: { model: State; report: TrainReport };
  };
  prepare: {
    request: { model: State; reference: Dataset; options: RetrainerOptions };
    result: PackedRetrainer;
  };
  add: { request: FleetUnit[]; result: unknown };
  start: { request: { options: PackedFleetOptions; areCentral: boolean }; result: { central: number[]; runs: number } };
  try: { request: { from: number; to: number }; result: (Float64Array | undefined)[] };
  finish: { request: (Float64Array | undefined)[]; result: Survey | Finished };
  survey: { request: Survey["shared"]; result: unknown };
  answer: { request: { from: number; members: Survey["members"] }; result: Uint8Array[] };
  resume: { request: Uint8Array[]; result: Survey | Finished };
  load: { request: Uint8Array; result: unknown };
  retrain: { request: { units: FleetUnit[]; refine: FleetSettings["refine"] }; result: Batch };
  tally: { request: Batch; result: unknown };
  summarize: { request: undefined; result: FleetSummary };
}

export type Order =
  { module: WebAssembly.Module } | { step: keyof Steps; request: unknown; isWatched: boolean } | "stop";
/** A cloned error loses its own fields, so they cross beside it. */
export type Answer = { progress: unknown } | { result: unknown } | { error: Error; fields: object };

/** A bad unit must not stop its fleet, so it crosses as it is, to be refused there in the same words. */
export function packUnit(data: Dataset | Error): Dataset | Error {
  if (data instanceof Error) return data;
  try {
    return packDataset(data);
  } catch (error) {
    try {
      return structuredClone(data);
    } catch {
      throw fault("invalid-data", `a unit cannot be sent to a worker: ${(error as Error).message}`);
    }
  }
}

export function packRetrainer(retrainer: Retrainer): PackedRetrainer {
  return { saved: retrainer.save(), rejectedPilots: retrainer.info.rejectedPilots };
}

export const unpackRetrainer = ({ saved, rejectedPilots }: PackedRetrainer) => restoreRetrainer(saved, rejectedPilots);

export function unpackBatch(retrainer: Retrainer, { numbers, findings }: Batch): Retrained[] {
  const reply = new Reply(numbers, 0);
  return findings.map((own) => receiveUnit(retrainer, own, reply));
}
