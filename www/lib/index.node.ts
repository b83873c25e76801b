// The entry for Node, which reads the wasm from beside itself.
import { readFileSync } from "node:fs";
import { start } from "./core.js";

start(readFileSync(new URL("mlp_retrain.wasm", import.meta.url)));

export * from "./api.js";
