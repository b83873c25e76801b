// The program of a worker, which serves one job. The build turns it into the text `WORKER_SOURCE`.
import { core, start } from "./core.js";
import { Reply } from "./exchange.js";
import { addUnits, preparing, runTrial, startJob } from "./fleet-steps.js";
import type {
  FleetHandle,
  FleetProgress,
  JobHandle,
  SurveyHandle,
  TrainProgress,
} from "./generated/core/mlp_retrain.js";
import { modelOf, modelState } from "./model.js";
import { PROGRESS_INTERVAL_MS, throttled } from "./progress.js";
import { handleOf, Retrainer } from "./retrainer.js";
import { training, unpackTrainOptions } from "./train.js";
import { type Answer, type Order, packRetrainer, type Steps, unpackBatch } from "./worker-messages.js";

/** Each host defines it ahead of this text. */
declare const port: MessagePort;

const answer = (message: Answer) => port.postMessage(message);
// Twice as often as the caller passes it on, so that the two clocks need not agree.
const report = throttled((progress) => answer({ progress }), PROGRESS_INTERVAL_MS / 2);

let onProgress: ((progress: FleetProgress) => void) | undefined;
let isStopped = false;

/** The units that it was given, and once there is a retrainer, the reports to summarise. */
let fleet: FleetHandle;
let job: JobHandle;
let preparation: ReturnType<typeof preparing>;
let survey: SurveyHandle | undefined;
let retrainer: Retrainer;
let retrainedCount = 0;

type Result<Step extends keyof Steps> = Steps[Step]["result"] | Promise<Steps[Step]["result"]>;

const steps: { [Step in keyof Steps]: (request: Steps[Step]["request"]) => Result<Step> } = {
  async train({ data, options, timeLimitMs }) {
    let [hasReported, reportedAt] = [false, -Infinity];
    const watch = (progress: TrainProgress) => {
      hasReported = progress.done || performance.now() - reportedAt >= PROGRESS_INTERVAL_MS;
      if (hasReported) {
        reportedAt = performance.now();
        answer({ progress });
      }
      return !isStopped;
    };
    const iterations = training(data, { ...unpackTrainOptions(options), timeLimitMs, onProgress: onProgress && watch });
    for (;;) {
      const step = iterations.next();
      if (step.done) return { model: modelState(step.value.model), report: step.value.report };
      // Only an idle thread hears the order to stop.
      if (hasReported) await new Promise((resume) => setTimeout(resume));
    }
  },

  prepare: ({ model, reference, options }) =>
    packRetrainer(new Retrainer(modelOf(model), reference, { ...options, onProgress })),

  add: (units) => addUnits(fleet, units),

  start({ options: { settings, train, like }, areCentral }) {
    const options = { ...settings, train: unpackTrainOptions(train), like: like && modelOf(like) };
    const started = startJob(fleet, options, areCentral);
    job = started.job;
    return { central: started.central, runs: job.runs() };
  },

  try: ({ from, to }) =>
    Array.from({ length: to - from }, (_, at) => {
      try {
        return runTrial(job, from + at, onProgress);
      } catch {
        // The lead repeats the missing runs in order, so the error is the one that a single thread would meet.
        return undefined;
      }
    }),

  finish(outputs) {
    preparation = preparing({ job, units: fleet, isShared: true }, outputs, onProgress);
    return steps.resume([]);
  },

  survey(shared) {
    survey?.free();
    survey = new (core().SurveyHandle)(shared);
  },

  answer: ({ from, members }) => members.map((rows, at) => (survey as SurveyHandle).answer(from + at, rows)),

  resume(answers) {
    const { done, value } = preparation.next(answers);
    if (!done) return value;
    retrainer = value.retrainer;
    fleet.free();
    fleet = new (core().FleetHandle)();
    return { retrainer: packRetrainer(retrainer), training: value.training };
  },

  load(saved) {
    retrainer = Retrainer.load(saved);
  },

  retrain({ units, refine }) {
    const [batch, replies]: [FleetHandle, Float64Array[]] = [new (core().FleetHandle)(), []];
    addUnits(batch, units);
    const findings = units.map(() => {
      const own = batch.retrain_next(handleOf(retrainer), refine);
      replies.push(new Reply().vector(core().outbox_length()));
      onProgress?.({ stage: "retraining", done: ++retrainedCount, total: Infinity });
      return own;
    });
    batch.free();
    const numbers = new Float64Array(replies.reduce((sum, { length }) => sum + length, 0));
    let at = 0;
    for (const reply of replies) {
      numbers.set(reply, at);
      at += reply.length;
    }
    return { numbers, findings };
  },

  tally(batch) {
    for (const { report } of unpackBatch(retrainer, batch)) fleet.add_report(JSON.stringify(report));
  },

  summarize: () => JSON.parse(fleet.summary(handleOf(retrainer))),
};

port.onmessage = async ({ data: order }: MessageEvent<Order>) => {
  try {
    if (order === "stop") isStopped = true;
    else if ("module" in order) {
      start(order.module);
      fleet = new (core().FleetHandle)();
    } else {
      onProgress = order.isWatched ? report : undefined;
      const result = steps[order.step](order.request as never);
      // A step that awaits nothing must answer before the next begins.
      answer({ result: result instanceof Promise ? await result : result });
    }
  } catch (error) {
    answer({ error: error as Error, fields: { ...(error as Error) } });
  }
};
