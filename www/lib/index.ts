// The entry for browsers and bundlers. The wasm is inlined, which alone needs neither an await nor any configuration.
import { fromBase64 } from "./base64.js";
import { start } from "./core.js";
import wasm from "./generated/core/base64.js";

start(fromBase64(wasm));

export * from "./api.js";
