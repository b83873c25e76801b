// Makes a wasm module small with wasm-opt, at the same speed.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { run } from "./shell.mjs";
import { needWasmOpt } from "./tools.mjs";

const FEATURES = "simd bulk-memory nontrapping-float-to-int sign-ext reference-types multivalue mutable-globals";
const PASSES = [
  "-Os",
  "--converge",
  // Engines optimise wasm between calls, so a hot loop must stay in a function of its own.
  "--one-caller-inline-max-function-size=20",
  // The lowest addresses are the far end of the stack.
  "--low-memory-unused",
  "--zero-filled-memory",
  // Like functions then lie together, within gzip's window.
  "--reorder-functions-by-name",
  "--strip-producers",
];

// Later releases of wasm-opt quote the names.
const FUNCTION = /^( \(func \$"?(\S+).*\n)(?: {2}.*\n)*/gm;
const PANIC = /^(core|alloc)[^:]*::(panicking::|cell::panic_|raw_vec::handle_error|(\w+::)+\w+_fail(ed)?\b)/;

/**
 * A panic in wasm is a trap, and nothing ever prints its message. Trapping at once lets wasm-opt drop the code that
 * composes one; the checks themselves stay. Stable Rust has no option for this.
 */
function trapAtOnce(text) {
  return text.replace(FUNCTION, (whole, heading, name) => (PANIC.test(name) ? `${heading}  (unreachable)\n` : whole));
}

export function shrink(wasm) {
  const wasmOpt = [...needWasmOpt(), ...FEATURES.split(" ").map((name) => `--enable-${name}`)];
  const text = `${wasm}.wat`;
  run(...wasmOpt, "--quiet", "--emit-text", wasm, "--output", text);
  writeFileSync(text, trapAtOnce(readFileSync(text, "utf8").replaceAll("\r\n", "\n")));
  run(...wasmOpt, ...PASSES, text, "--output", wasm);
  rmSync(text);
}
