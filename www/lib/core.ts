// The one door to the wasm module. Each entry opens it in its own way.
import { fault } from "./errors.js";
import * as bindings from "./generated/core/mlp_retrain.js";

type Bindings = Omit<typeof bindings, "default" | "initSync">;

let loadedBindings: Bindings | undefined;
let loadedMemory: WebAssembly.Memory | undefined;
let loadedModule: WebAssembly.Module | undefined;

/** The functions and classes that `src/wasm` exports. */
export function core(): Bindings {
  return loadedBindings ?? notInitialised();
}

/** The module's memory. Views of its buffer detach when it grows. */
export function memory(): WebAssembly.Memory {
  return loadedMemory ?? notInitialised();
}

/** For a worker, which then compiles nothing. */
export function compiledModule(): WebAssembly.Module {
  return loadedModule ?? notInitialised();
}

/** Starts the module at once, from bytes or a compiled module. Later calls do nothing. */
export function start(module: bindings.SyncInitInput): void {
  if (isStarted()) return;
  const compiled = module instanceof WebAssembly.Module ? module : new WebAssembly.Module(module as BufferSource);
  loadedMemory = bindings.initSync({ module: compiled }).memory;
  loadedModule = compiled;
  // A bundler makes a namespace out of getters; a plain copy keeps them off the hot paths.
  loadedBindings = { ...bindings };
}

export function isStarted(): boolean {
  return loadedBindings !== undefined;
}

function notInitialised(): never {
  throw fault("not-initialised", 'the wasm is not loaded: await init(source) from "mlp-retrain/slim" first');
}
