// In the worker: long jobs that can be stopped. A new job ends the last one of its kind.
import { report } from "../common/serve.js";

export type JobKind = "calibrate" | "judge" | "pack";

const SLICE_MS = 40;
const jobs = new Map<JobKind, AbortController>();

export function stop(kind: JobKind): void {
  jobs.get(kind)?.abort();
}

export function begin(kind: JobKind): AbortSignal {
  const job = new AbortController();
  stop(kind);
  jobs.set(kind, job);
  return job.signal;
}

/** Maps `items`, with a pause now and then to report progress and to hear an order to stop. */
export async function mapInSlices<Item, Result>(
  kind: JobKind,
  label: string,
  items: Item[],
  work: (item: Item, at: number) => Result,
): Promise<Result[]> {
  const [signal, results]: [AbortSignal, Result[]] = [begin(kind), []];
  while (results.length < items.length) {
    const end = performance.now() + SLICE_MS;
    do results.push(work(items[results.length], results.length));
    while (results.length < items.length && performance.now() < end);
    report({ kind, label, share: results.length / items.length });
    await new Promise((resume) => setTimeout(resume));
    signal.throwIfAborted();
  }
  return results;
}
