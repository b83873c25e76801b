// The crate as another project's dependency.
import assert from "node:assert/strict";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { readText, root } from "../scripts/shell.mjs";
import { needRust } from "../scripts/tools.mjs";
import { fleetCsv, simulatedFleet } from "./support/fleet.mjs";
import { runIn, snapshot } from "./support/install.mjs";
import { scratch } from "./support/scratch.mjs";

needRust();
/** Keeps the compiled dependencies from run to run. */
const target = join(root, "target/as-dependency");
const cargo = (folder, ...args) =>
  runIn(folder, ["cargo", ...args], { CARGO_TARGET_DIR: target, CARGO_PROFILE_DEV_DEBUG: "false" });

function checkDependency(context, source) {
  const folder = scratch(context);
  const fleet = simulatedFleet(4);
  cpSync(join(root, "tests/fixtures/consumer"), folder, { recursive: true });
  // For the versions that are already downloaded.
  cpSync(join(root, "Cargo.lock"), join(folder, "Cargo.lock"));
  writeFileSync(
    join(folder, "Cargo.toml"),
    `[package]\nname = "consumer"\nedition = "2024"\n\n[dependencies]\nmlp_retrain = { ${source} }\n`,
  );
  writeFileSync(join(folder, "fleet.csv"), fleetCsv(fleet));

  const units = cargo(folder, "run")
    .split("\n")
    .map((line) => line.split(" "));
  // The simulated noise has an rms of 0.0144 kPa.
  assert.deepEqual(
    units.map(([serial, status, rms]) => [serial, status, rms < 0.025]),
    [...fleet.keys()].map((serial) => [serial, "ok", true]),
  );
  const tree = cargo(folder, "tree", "--prefix", "none");
  assert.match(tree, /^nalgebra /m);
  assert.doesNotMatch(tree, /^(wasm-bindgen|js-sys|web-sys|plotters|tsify)/m);
}

test("the crate from cargo package holds only the crate, and calibrates a fleet", (context) => {
  const name = `mlp_retrain-${readText("Cargo.toml").match(/^version = "(.+)"/m)[1]}`;
  const folder = scratch(context);
  cargo(root, "package", "--allow-dirty", "--no-verify", "--locked");
  // With the archive's fixed dates, Cargo could take an earlier run's build for this one's.
  runIn(folder, ["tar", "-xzmf", join(target, `package/${name}.crate`)]);
  const files = readdirSync(join(folder, name));
  assert.deepEqual(
    files.filter((file) => !/^(\.?cargo|LICENSE-|README\.md|CHANGELOG\.md)/i.test(file)),
    ["src"],
  );
  assert.equal(files.filter((file) => file.startsWith("LICENSE-")).length, 2);
  checkDependency(context, `path = ${JSON.stringify(join(folder, name))}`);
});

test("the crate as a git dependency calibrates a fleet", (context) => {
  // Cargo keeps a clone for each URL, so the URL stays the same.
  checkDependency(context, `git = "${pathToFileURL(snapshot(join(target, "repository")))}"`);
});
