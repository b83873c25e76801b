// Node's entries in one CommonJS bundle, so that a Model is one class whichever of them it came from.
export * as index from "./index.node.js";
export * as worker from "./worker.node.js";
