// Makes workers the way of Node.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { setHost } from "./worker-pool.js";

setHost({
  cores: availableParallelism(),
  spawn(source, onAnswer, onCrash) {
    // The parent's flags, such as --input-type or a loader, are not for this program.
    return new Worker(`const port = require("node:worker_threads").parentPort;${source}`, { eval: true, execArgv: [] })
      .on("message", onAnswer)
      .on("error", (error) => onCrash(String(error)))
      .on("exit", (code) => onCrash(`it ended with code ${code}`));
  },
});
