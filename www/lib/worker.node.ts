// "mlp-retrain/worker" for Node.
import "./index.node.js";
import "./worker-node-host.js";

export * from "./worker-api.js";
