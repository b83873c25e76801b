// Builds dist/, skipping each step whose sources have not changed. With --core, the other modules, once built, are left.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bundle } from "./bundle.mjs";
import { output, root, run, say } from "./shell.mjs";
import { shrink } from "./shrink.mjs";
import { needNodeModules, needRust, needWasmBindgen, WASM_TARGET } from "./tools.mjs";

// Each wasm module's feature of the crate, and how freely its functions are inlined. The core has a limit on its size and
// spends its time in a few kernels; the table reader spends it in many small functions.
const MODULES = {
  core: { feature: "js", inlineThreshold: 5 },
  tables: { feature: "js-tables", inlineThreshold: 50 },
  plot: { feature: "plot", inlineThreshold: 5 },
};
const CRATE_SOURCES = ["src", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/build.mjs", "scripts/shrink.mjs"];
const PACKAGE_SOURCES = ["www/lib", "tsconfig.json", "tsconfig.build.json", "package-lock.json", "scripts/bundle.mjs"];
// Small, yet with fast kernels. Level "z" leaves them rolled up and scalar, and most jobs several times slower.
const COMPACT = [
  "-Copt-level=2",
  // These three add code to save work that the engine's own compiler saves anyway.
  "-Cllvm-args=-unroll-runtime=false",
  "-Cllvm-args=-disable-lsr",
  "-Cllvm-args=-enable-load-pre=false",
];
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
function compile({ feature, inlineThreshold }, folder) {
  needRust();
  needWasmBindgen();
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
    `-Cllvm-args=-inline-threshold=${inlineThreshold}`,
  );
  const { target_directory } = JSON.parse(output("cargo", "metadata", "--no-deps", "--format-version", "1"));
  const compiled = join(target_directory, WASM_TARGET, "release/mlp_retrain.wasm");
  run("wasm-bindgen", "--target", "web", "--omit-default-module-path", "--out-dir", folder, compiled);

  const wasm = join(folder, "mlp_retrain_bg.wasm");
  shrink(wasm);
  writeFileSync(join(folder, "base64.js"), `export default "${readFileSync(wasm, "base64")}";\n`);
  writeFileSync(join(folder, "base64.d.ts"), "declare const wasm: string;\nexport default wasm;\n");
}

const { values: options } = parseArgs({ options: { core: { type: "boolean" } } });
process.chdir(root);
needNodeModules();
for (const [name, settings] of Object.entries(MODULES)) {
  const folder = `www/lib/generated/${name}`;
  const isLeftAlone = options.core && name !== "core" && existsSync(`${folder}/.stamp`);
  if (!isLeftAlone) await refresh(folder, CRATE_SOURCES, () => compile(settings, folder));
}
await refresh("dist", PACKAGE_SOURCES, bundle);
