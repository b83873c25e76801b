// Shares independent pieces of work among a job's workers, and recruits more only where the work would outlast their start.
import type { Crew, Thread } from "./worker-pool.js";

/** About what it takes to start a worker and make it ready. */
const START_MS = 50;
/** Long against a message's round trip, and short against a person's patience. */
const BATCH_MS = 25;

/** `enlist` readies each worker but the lead. `work` has it do the pieces from `from` up to `to`. */
export function spread(
  crew: Crew,
  count: number,
  enlist: (thread: Thread) => Promise<unknown>,
  work: (thread: Thread, from: number, to: number) => Promise<void>,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const began = performance.now();
    let [taken, done] = [0, 0];

    async function drain(thread: Thread): Promise<void> {
      // A worker takes nothing until it is ready, so the job never waits for one to start.
      if (thread !== crew.threads[0]) await enlist(thread);
      for (let size = 1; taken < count;) {
        const [from, start] = [taken, performance.now()];
        // Batches shrink towards the end, so that all workers finish together.
        const length = Math.ceil(Math.min(size, (count - taken) / (2 * crew.threads.length)));
        taken += length;
        await work(thread, from, from + length);
        done += length;
        size = length * Math.min(2, BATCH_MS / (performance.now() - start));
      }
      if (done === count) finish();
    }

    /** At most doubles the crew. */
    function grow(): void {
      const remainingMs = ((performance.now() - began) * (count - taken)) / taken;
      for (let wanted = Math.min(crew.threads.length, count - taken); wanted > 0 && remainingMs > START_MS; wanted--) {
        const thread = crew.recruit();
        if (thread) drain(thread).catch(reject);
      }
    }

    function finish(): void {
      clearInterval(timer);
      resolve();
    }

    const timer = setInterval(grow, START_MS);
    crew.onEnd = () => clearInterval(timer);
    for (const thread of crew.threads) drain(thread).catch(reject);
  });
}
