// "mlp-retrain/worker" in a bundle for Node, which has no wasm file beside it.
import "./index.js";
import "./worker-node-host.js";

export * from "./worker-api.js";
