// Finds the build tools, and installs the missing ones into a per-user cache.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { addToPath, fail, npm, output, readText, root, run, say } from "./shell.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";
// The lock file of 0.15.2 names a release of webpki-roots that not every mirror of the registry has.
const WASM_PACK = "0.15.1";
const BINARYEN = 132;
// The command must match the crate exactly.
const WASM_BINDGEN = readText("Cargo.lock").match(/name = "wasm-bindgen"\s+version = "(.+)"/)[1];
/** For the tests alone. They are 300 MB, which as devDependencies every install from git would download. */
const HOSTS = { bun: "1.5.0", deno: "2.9.10", jest: "30.5.2", "jest-environment-jsdom": "30.5.2" };

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "mlp-retrain");
const folders = {
  firefox: join(cache, "firefox"),
  wasmBindgen: join(cache, `wasm-bindgen-${WASM_BINDGEN}`),
  wasmPack: join(cache, `wasm-pack-${WASM_PACK}`),
  binaryen: join(cache, `binaryen-${BINARYEN}`),
};

// Folders that do not exist yet go on PATH too, so that a tool is found as soon as it is installed.
addToPath(...Object.values(folders).map((folder) => join(folder, "bin")));

export const isInstalled = (program) => output(program, "--version") !== "";

function fromCratesIo(folder, crate, version) {
  say(`installing ${crate} ${version} into ${folder}; this takes some minutes, once`);
  run("cargo", "install", "--root", folder, `${crate}@${version}`);
}

const versionIn = (manifest) => existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version;

export function needNodeModules() {
  const { packages } = JSON.parse(readText("package-lock.json"));
  const isCurrent = (name) =>
    versionIn(join(root, "node_modules", name, "package.json")) === packages[`node_modules/${name}`].version;
  if (Object.keys(packages[""].devDependencies).every(isCurrent)) return;
  say("installing the npm packages");
  // Without --ignore-scripts, npm would run `prepare`, which is the build that called us.
  npm("ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
}

export function needRust() {
  if (existsSync(output("rustc", "--print", "target-libdir", "--target", WASM_TARGET))) return;
  if (!isInstalled("rustup"))
    fail(`Rust with the ${WASM_TARGET} target is needed. Install rustup (https://rustup.rs), and try again.`);
  say(`adding Rust's ${WASM_TARGET} target`);
  run("rustup", "target", "add", WASM_TARGET);
}

export function needWasmBindgen() {
  if (output("wasm-bindgen", "--version").split(" ")[1] === WASM_BINDGEN) return;
  fromCratesIo(folders.wasmBindgen, "wasm-bindgen-cli", WASM_BINDGEN);
}

/** Returns the command line that starts wasm-opt. */
export function needWasmOpt() {
  if (Number(output("wasm-opt", "--version").match(/\d+/)) >= BINARYEN) return ["wasm-opt"];
  // Binaryen's npm build needs no C++ compiler, unlike its crate.
  const script = join(folders.binaryen, "node_modules/binaryen/bin/wasm-opt");
  if (!existsSync(script)) {
    say(`installing binaryen ${BINARYEN} into ${folders.binaryen}`);
    npm("install", "--prefix", folders.binaryen, "--no-audit", "--no-fund", `binaryen@${BINARYEN}`);
  }
  return [process.execPath, script];
}

export function needWasmPack() {
  if (!isInstalled("wasm-pack")) fromCratesIo(folders.wasmPack, "wasm-pack", WASM_PACK);
}

export function needRustLinters() {
  if (isInstalled("cargo-clippy") && isInstalled("rustfmt")) return;
  say("adding Clippy and rustfmt");
  run("rustup", "component", "add", "clippy", "rustfmt");
}

export function needFirefox() {
  if (isInstalled("firefox") && isInstalled("geckodriver")) return;
  if (!isInstalled("micromamba")) fail("Install Firefox and geckodriver, and try again.");
  say(`installing Firefox and geckodriver from conda-forge into ${folders.firefox}`);
  const packages = ["--channel", "conda-forge", "firefox", "geckodriver"];
  run("micromamba", "create", "--yes", "--quiet", "--prefix", folders.firefox, ...packages);
}

/** Returns the command lines of Bun and Deno, and the paths of Jest's script and of its jsdom environment. */
export function needHosts() {
  const folder = join(cache, "hosts");
  const within = (path) => join(folder, "node_modules", path);
  const isCurrent = ([name, version]) => versionIn(within(`${name}/package.json`)) === version;
  if (!Object.entries(HOSTS).every(isCurrent)) {
    const packages = Object.entries(HOSTS).map(([name, version]) => `${name}@${version}`);
    say(`installing ${packages.join(", ")} into ${folder}`);
    npm("install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...packages);
  }
  const bun = within("bun/bin/bun.exe");
  // Bun's own script puts the program for this machine in place. Deno's does so on first use.
  if (!isInstalled(bun)) npm("run", "postinstall", "--prefix", within("bun"));
  return {
    bun: [bun],
    deno: [process.execPath, within("deno/bin.cjs")],
    jest: within("jest/bin/jest.js"),
    jsdomEnvironment: within("jest-environment-jsdom"),
  };
}
