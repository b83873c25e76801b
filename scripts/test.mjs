// Runs every check, or the stages named as arguments. With --firefox, the wasm tests run there as well.
import { parseArgs } from "node:util";
import { needChromium } from "./browsers.mjs";
import { fail, run, runPackage, say } from "./shell.mjs";
import {
  needFirefox,
  needNodeModules,
  needRust,
  needRustLinters,
  needWasmBindgen,
  needWasmPack,
  WASM_TARGET,
} from "./tools.mjs";
import { MODULES, withWasmFlags } from "./wasm.mjs";

const { values: options, positionals } = parseArgs({
  options: { firefox: { type: "boolean" } },
  allowPositionals: true,
});

const build = () => run(process.execPath, "scripts/build.mjs");
const clippy = (...selection) => run("cargo", "clippy", "--all-targets", ...selection, "--", "--deny", "warnings");

const stages = {
  lint() {
    needRustLinters();
    run("cargo", "fmt", "--check");
    runPackage("@biomejs/biome", "biome", "check", "--error-on-warnings");
    clippy();
    clippy("--target", WASM_TARGET);
    for (const feature of ["", ...Object.values(MODULES)])
      clippy("--target", WASM_TARGET, "--no-default-features", "--features", feature);
    // The TypeScript leans on the types that the build generates.
    build();
    runPackage("typescript", "tsc");
    runPackage("publint", "publint", "--strict");
    runPackage("@arethetypeswrong/cli", "attw", "--pack", "--format", "table-flipped");
  },

  native() {
    run("cargo", "test");
  },

  wasm() {
    needChromium();
    needWasmBindgen();
    needWasmPack();
    // The runner's own 20 seconds are too few for a busy machine to start a browser in.
    process.env.WASM_BINDGEN_TEST_TIMEOUT ??= "120";
    withWasmFlags(() => run("wasm-pack", "test", "--headless", "--chrome", ...(options.firefox ? ["--firefox"] : [])));
  },

  node() {
    needChromium();
    build();
    run(process.execPath, "--test", "tests/**/*.test.mjs");
  },
};

const chosen = positionals.length > 0 ? positionals : Object.keys(stages);
const unknown = chosen.find((name) => !Object.hasOwn(stages, name));
if (unknown) fail(`there is no stage "${unknown}"; choose from ${Object.keys(stages).join(", ")}`);

needNodeModules();
needRust();
if (options.firefox) needFirefox();
for (const name of chosen) {
  say(`testing: ${name}`);
  stages[name]();
}
say(`passed: ${chosen.join(", ")}`);
