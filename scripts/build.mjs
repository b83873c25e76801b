// Builds dist/, skipping each step whose sources have not changed. With --core, a built plot module is left as it is.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bundle } from "./bundle.mjs";
import { output, root, run, say } from "./shell.mjs";
import { needNodeModules, needRust, needWasmBindgen, needWasmOpt, WASM_TARGET } from "./tools.mjs";

const CRATE_SOURCES = ["src", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/build.mjs"];
const PACKAGE_SOURCES = ["www/lib", "tsconfig.json", "tsconfig.build.json", "package-lock.json", "scripts/bundle.mjs"];
const WASM_FEATURES = "simd bulk-memory nontrapping-float-to-int sign-ext reference-types multivalue mutable-globals";
// A fifth smaller than the release profile alone, at the same speed of training. Level "s" trains 4 to 8 times slower.
const COMPACT = ["-Copt-level=2", "-Cllvm-args=-inline-threshold=50", "-Cllvm-args=-unroll-runtime=false"];
// Engines optimise wasm between calls, so a hot loop must stay in a function of its own.
const KEEP_FUNCTIONS = "--one-caller-inline-max-function-size=20";
// Panic messages name source files, and would carry the builder's home folder into the package.
const ANONYMOUS = `target.${WASM_TARGET}.rustflags=${JSON.stringify([`--remap-path-prefix=${homedir()}=~`])}`;

function digest(paths, hash = createHash("sha256")) {
  for (const path of paths.sort()) {
    if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
    else for (const name of readdirSync(path).sort()) digest([join(path, name)], hash);
  }
  return hash;
}

/** Fills `folder` afresh by calling `make`, unless it was last made from these very sources. */
async function refresh(folder, sources, make) {
  const stamp = join(folder, ".stamp");
  const wanted = digest(sources).digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  say(`building ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await make(folder);
  writeFileSync(stamp, wanted);
}

/** The crate with one feature: its wasm, the glue and types from wasm-bindgen, and the wasm again as base64. */
function compile(feature, folder) {
  needRust();
  needWasmBindgen();
  const wasmOpt = needWasmOpt();
  const selection = ["--target", WASM_TARGET, "--no-default-features", "--features", feature];
  // Beside an rlib, Cargo would skip link-time optimisation.
  run(
    "cargo",
    "rustc",
    "--lib",
    "--crate-type",
    "cdylib",
    "--release",
    ...selection,
    "--config",
    ANONYMOUS,
    "--",
    ...COMPACT,
  );
  const { target_directory } = JSON.parse(output("cargo", "metadata", "--no-deps", "--format-version", "1"));
  const compiled = join(target_directory, WASM_TARGET, "release/mlp_retrain.wasm");
  run("wasm-bindgen", "--target", "web", "--omit-default-module-path", "--out-dir", folder, compiled);

  const wasm = join(folder, "mlp_retrain_bg.wasm");
  const features = WASM_FEATURES.split(" ").map((name) => `--enable-${name}`);
  run(...wasmOpt, "-O3", KEEP_FUNCTIONS, "--strip-producers", ...features, wasm, "--output", wasm);
  writeFileSync(join(folder, "base64.js"), `export default "${readFileSync(wasm, "base64")}";\n`);
  writeFileSync(join(folder, "base64.d.ts"), "declare const wasm: string;\nexport default wasm;\n");
}

const { values: options } = parseArgs({ options: { core: { type: "boolean" } } });
process.chdir(root);
needNodeModules();
await refresh("www/lib/generated/core", CRATE_SOURCES, (folder) => compile("js", folder));
if (!(options.core && existsSync("www/lib/generated/plot/.stamp"))) {
  await refresh("www/lib/generated/plot", CRATE_SOURCES, (folder) => compile("plot", folder));
}
await refresh("dist", PACKAGE_SOURCES, bundle);
