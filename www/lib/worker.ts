// "mlp-retrain/worker" for browsers and bundlers.
import "./index.js";
import { setHost } from "./worker-pool.js";

const BLOCKED = "it did not start; a Content Security Policy must allow worker-src blob:";
let url: string | undefined;

setHost({
  cores: globalThis.navigator?.hardwareConcurrency ?? 1,
  spawn(source, onAnswer, onCrash) {
    url ??= URL.createObjectURL(new Blob(["const port = self;", source], { type: "text/javascript" }));
    const worker = new Worker(url);
    worker.onmessage = (event) => onAnswer(event.data);
    worker.onerror = (event) => onCrash(event.message ?? BLOCKED);
    return worker;
  },
});

export * from "./worker-api.js";
