// Compiles the crate to the package's wasm modules.
import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { output, run, withVariables } from "./shell.mjs";
import { needRust, needWasmBindgen, needWasmOpt, WASM_TARGET } from "./tools.mjs";

/** Each module's folder in www/lib/generated, and the feature of the crate that it is built with. */
export const MODULES = {
  core: "js",
  exports: "js-exports",
  tables: "js-tables",
  workbooks: "js-workbooks",
  documents: "js-documents",
  plot: "plot",
};

const WASM_OPT = [
  // Two more rounds, after constants are followed through the whole program, save a further 3 kB of the gzipped core.
  "-Os",
  "--gufa",
  "-Os",
  "-Os",
  // Engines optimise wasm between calls, so a hot loop must stay in a function of its own.
  "--one-caller-inline-max-function-size=20",
  // Like functions then lie together, which saves 4 kB of the gzipped core.
  "--reorder-functions-by-name",
  // No engine reads these two sections.
  "--strip-producers",
  "--strip-target-features",
];

/** Calls `job` with the user's flags for rustc and then ours. Cargo reads flags from one source only, and this one first. */
export function withWasmFlags(job) {
  const { CARGO_ENCODED_RUSTFLAGS, RUSTFLAGS = "", CARGO_HOME = join(homedir(), ".cargo") } = process.env;
  const flags = [
    ...(CARGO_ENCODED_RUSTFLAGS?.split("\x1f") ?? RUSTFLAGS.split(/\s+/)).filter(Boolean),
    "-Ctarget-feature=+simd128",
    // A panic names its source file, which would carry the builder's folders into the package.
    `--remap-path-prefix=${CARGO_HOME}=cargo`,
    `--remap-path-prefix=${output("rustc", "--print", "sysroot")}=rust`,
  ];
  return withVariables({ CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") }, job);
}

/** The crate with one feature: its wasm, the glue and types from wasm-bindgen, and the wasm again as base64. */
export function compile(feature, folder) {
  needRust();
  needWasmBindgen();
  const selection = ["--target", WASM_TARGET, "--no-default-features", "--features", feature];
  // Beside an rlib, Cargo would skip link-time optimisation.
  withWasmFlags(() => run("cargo", "rustc", "--lib", "--crate-type", "cdylib", "--profile", "wasm", ...selection));
  const { target_directory } = JSON.parse(output("cargo", "metadata", "--no-deps", "--format-version", "1"));
  const compiled = join(target_directory, WASM_TARGET, "wasm/mlp_retrain.wasm");
  // The readers can start afresh, which alone gives their memory back.
  const restart = [MODULES.tables, MODULES.workbooks].includes(feature) ? ["--experimental-reset-state-function"] : [];
  run("wasm-bindgen", "--target", "web", "--omit-default-module-path", ...restart, "--out-dir", folder, compiled);

  const wasm = join(folder, "mlp_retrain_bg.wasm");
  run(...needWasmOpt(), ...WASM_OPT, wasm, "--output", wasm);
  writeFileSync(join(folder, "base64.js"), `export default "${readFileSync(wasm, "base64")}";\n`);
  writeFileSync(join(folder, "base64.d.ts"), "declare const wasm: string;\nexport default wasm;\n");
}
