// Runs a pure JavaScript peer in a thread of its own. Once any wasm memory has grown, V8 checks each access to a typed
// array in that thread, which would slow such a peer by a third or more and flatter the package.
import { once } from "node:events";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { timeOnce, timeRound } from "../harness/timing.mjs";
import { LIBRARIES } from "./libraries.mjs";

export function isolated(name, job, problem) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { name, job, problem } });
  const answer = async () => (await once(worker, "message"))[0];
  return {
    once: answer,
    round(roundMs) {
      worker.postMessage(roundMs);
      return answer();
    },
  };
}

async function serve({ name, job, problem }) {
  const { run, read = (answer) => answer } = await LIBRARIES.find((peer) => peer.name === name)[job](problem);
  const { ms, result } = await timeOnce(run);
  parentPort.postMessage({ ms, result: read(result) });
  parentPort.on("message", async (roundMs) => parentPort.postMessage(await timeRound(run, roundMs)));
}

if (!isMainThread) await serve(workerData);
