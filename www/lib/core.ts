// The one door to the wasm module. Each entry opens it in its own way.
import { fault } from "./errors.js";
import * as bindings from "./generated/core/mlp_retrain.js";

type Bindings = Omit<typeof bindings, "default" | "initSync">;

let loadedBindings: Bindings | undefined;
let loadedMemory: WebAssembly.Memory | undefined;

/** The functions and classes that `src/wasm` exports. */
export function core(): Bindings {
  return loadedBindings ?? notInitialised();
}

/** The module's memory. Views of its buffer detach when it grows. */
export function memory(): WebAssembly.Memory {
  return loadedMemory ?? notInitialised();
}

/** Starts the module at once, from bytes or a compiled module. Later calls do nothing. */
export function start(module: bindings.SyncInitInput): void {
  loadedMemory = bindings.initSync({ module }).memory;
  // A bundler makes a namespace out of getters; a plain copy keeps them off the hot paths.
  loadedBindings ??= { ...bindings };
}

export function isStarted(): boolean {
  return loadedBindings !== undefined;
}

function notInitialised(): never {
  throw fault("not-initialised", 'the wasm is not loaded: await init(source) from "mlp-retrain/slim" first');
}
