// A fleet's job across workers. The lead holds all the units and prepares; all share the trial of networks, the pilots and the retraining.
import { checkFleetSize } from "./exchange.js";
import type { Calibration, FleetOptions } from "./fleet.js";
import type { FleetUnit, Survey } from "./fleet-steps.js";
import type { FleetProgress, FleetStage } from "./generated/core/mlp_retrain.js";
import { modelState } from "./model.js";
import { checkCallback, fieldsOf, plain } from "./options.js";
import { throttled } from "./progress.js";
import { checkMap, type Retrained } from "./retrainer.js";
import { packTrainOptions } from "./train.js";
import type { Dataset } from "./types.js";
import { type Batch, type PackedFleetOptions, unpackBatch, unpackRetrainer } from "./worker-messages.js";
import { type Crew, runJob, type Thread } from "./worker-pool.js";
import { spread } from "./worker-spread.js";

/** The units in one message to the lead, which thus never holds a second copy of them all. */
const UNITS_AT_ONCE = 500;

/** `pack` copies a unit, unless its caller will leave it alone until the job ends. */
export function calibrateInWorkers(
  fleet: ReadonlyMap<string, Dataset | Error>,
  options: (FleetOptions & { signal?: AbortSignal }) | undefined,
  pack: (data: Dataset | Error) => Dataset | Error,
): Promise<Calibration> {
  const { onProgress, signal, train, like, ...settings } = fieldsOf(options);
  checkCallback(onProgress, "onProgress");
  checkMap(fleet, "datasets");
  checkFleetSize(fleet.values());
  const units = Array.from(fleet, ([serial, data]): FleetUnit => [serial, pack(data)]);
  const packed = {
    settings: plain(settings),
    train: packTrainOptions(train),
    like: like == null ? undefined : modelState(like),
  };
  return runJob(signal, (crew) => calibrateWith(crew, units, packed, onProgress));
}

async function calibrateWith(
  crew: Crew,
  fleet: FleetUnit[],
  options: PackedFleetOptions,
  onProgress: ((progress: FleetProgress) => void) | undefined,
): Promise<Calibration> {
  const [lead] = crew.threads;
  const listenerTo = joinedProgress(fleet.length, onProgress);
  const named = (units: FleetUnit[]) => units.map(([serial, data]): FleetUnit => [String(serial), data]);

  for (let at = 0; at < fleet.length; at += UNITS_AT_ONCE)
    await lead("add", named(fleet.slice(at, at + UNITS_AT_ONCE)));
  const { central, runs } = await lead("start", { options, areCentral: false });

  const outputs: (Float64Array | undefined)[] = [];
  const joinTrial = (thread: Thread) => {
    thread("add", named(central.map((at) => fleet[at])));
    return thread("start", { options, areCentral: true });
  };
  await spread(crew, runs, joinTrial, async (thread, from, to) => {
    for (const [at, own] of (await thread("try", { from, to }, listenerTo(thread))).entries()) outputs[from + at] = own;
  });

  let [step, surveyed] = [await lead("finish", outputs, listenerTo(lead)), 0];
  while ("members" in step) {
    const [{ shared, members }, answers]: [Survey, Uint8Array[]] = [step, []];
    const joinSurvey = (thread: Thread) => thread("survey", shared);
    joinSurvey(lead);
    await spread(crew, members.length, joinSurvey, async (thread, from, to) => {
      const own = await thread("answer", { from, members: members.slice(from, to) });
      for (const [at, answer] of own.entries()) answers[from + at] = answer;
      surveyed += own.length;
      listenerTo("surveys")?.({ stage: "preparing", done: surveyed, total: 3 * members.length });
    });
    step = await lead("resume", answers, listenerTo(lead));
  }

  const { retrainer: packed, training } = step;
  const retrainer = unpackRetrainer(packed);
  const retrained = new Array<Retrained>(fleet.length);
  // The summary's sums must run in the fleet's order, so a batch waits here for those before it.
  const early = new Map<number, Batch>();
  let tallied = 0;
  const joinRetraining = (thread: Thread) => thread("load", packed.saved);
  await spread(crew, fleet.length, joinRetraining, async (thread, from, to) => {
    const request = { units: named(fleet.slice(from, to)), refine: options.settings.refine };
    const batch = await thread("retrain", request, listenerTo(thread));
    for (const [at, unit] of unpackBatch(retrainer, batch).entries()) retrained[from + at] = unit;
    early.set(from, batch);
    for (let next = early.get(tallied); next; next = early.get(tallied)) {
      lead("tally", next);
      early.delete(tallied);
      tallied += next.findings.length;
    }
  });
  const summary = await lead("summarize", undefined);
  onProgress?.({ stage: "retraining", done: fleet.length, total: fleet.length });
  const units = new Map(fleet.map(([serial], at) => [serial, retrained[at]]));
  return { reference: String(fleet[central[0]][0]), model: retrainer.model, training, retrainer, units, summary };
}

/** Each worker counts its own work. Returns a listener for each, which reports the sum, but leaves the end to the caller. */
function joinedProgress(units: number, onProgress: ((progress: FleetProgress) => void) | undefined) {
  const report = onProgress && throttled(onProgress);
  const counts: { [Stage in FleetStage]?: Map<Thread | "surveys", number> } = {};
  const totals = { training: 0, preparing: 0 };
  return (thread: Thread | "surveys") =>
    report &&
    (({ stage, done: own, total: usual }: FleetProgress) => {
      counts[stage] = (counts[stage] ?? new Map()).set(thread, own);
      const done = [...counts[stage].values()].reduce((sum, count) => sum + count);
      if (stage === "retraining") return report({ stage, done: Math.min(done, units - 1), total: units });
      totals[stage] = Math.max(totals[stage], usual * (Math.floor(done / usual) + 1));
      report({ stage, done, total: totals[stage] });
    });
}
