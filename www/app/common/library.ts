// The page and its workers fetch one wasm file, which the browser caches, rather than each carry a copy.
import wasm from "mlp-retrain/mlp_retrain.wasm?url";
import { init } from "mlp-retrain/slim";

export const loadLibrary = () => init(wasm);
