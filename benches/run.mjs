// The speed benchmark. docs/performance.md explains its sections and options.
import { existsSync } from "node:fs";
import { arch, cpus, loadavg, totalmem, type } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { fail, npm, output, readText, root, run, say } from "../scripts/shell.mjs";
import { needRust } from "../scripts/tools.mjs";
import { duration, Findings, figure, lossList, rewrite } from "./harness/report.mjs";
import { RACES } from "./races.mjs";

/** Each section is the export of its name from this file of sections/. */
const SECTIONS = {
  node: "peers",
  chromium: "peers",
  startup: "startup",
  wide: "wide",
  fleets: "fleets",
  tables: "tables",
  scale: "scale",
  paper: "paper",
  growth: "paper",
  kernels: "kernels",
};
const PEERS = JSON.parse(readText("benches/package.json")).dependencies;

function needPeers() {
  const isCurrent = ([name, version]) => {
    const manifest = `benches/node_modules/${name}/package.json`;
    return existsSync(join(root, manifest)) && JSON.parse(readText(manifest)).version === version;
  };
  if (Object.entries(PEERS).every(isCurrent)) return;
  say("installing the peers");
  npm("ci", "--prefix", "benches", "--ignore-scripts", "--no-audit", "--no-fund");
}

function describeMachine() {
  const python = process.env.BENCH_PYTHON;
  const query = "import jax, scipy; print(f'JAX {jax.__version__} and SciPy {scipy.__version__}')";
  const native = python ? output(python, "-c", query) || fail(`${python} cannot import jax and scipy`) : "not run";
  const peers = Object.entries(PEERS).map(([name, version]) => `${name} ${version}`);
  return [
    `Machine: ${cpus()[0].model.trim()}, ${cpus().length} cores, ${figure(totalmem() / 2 ** 30)} GiB, ${type()} ${arch()}; load ${figure(loadavg()[0])} at the start`,
    `mlp-retrain ${JSON.parse(readText("package.json")).version}, Node ${process.versions.node}, ${output("rustc", "--version")}`,
    `Peers: ${peers.join(", ")}`,
    `Native peers: ${native}`,
  ]
    .map((line) => `- ${line}.`)
    .join("\n");
}

function choose(names, all, kind) {
  const unknown = names?.find((name) => !Object.hasOwn(all, name));
  if (unknown) fail(`there is no ${kind} "${unknown}"; choose from ${Object.keys(all).join(", ")}`);
  return names?.length > 0 ? names : Object.keys(all);
}

/** FILE:UNIT:INPUTS:TARGETS, read from the right because a path may hold a colon. */
function parseFleet(text) {
  const [, path, unit, inputs, targets] =
    text.match(/^(.+):(.+):(.+):(.+)$/) ?? fail("--fleet takes FILE:UNIT:INPUTS:TARGETS");
  const file = resolve(process.env.INIT_CWD ?? ".", path);
  if (!existsSync(file)) fail(`there is no file ${file}`);
  return { file, columns: { unit, inputs: inputs.split(","), targets: targets.split(",") } };
}

const list = { type: "string", multiple: true };
const { values, positionals } = parseArgs({
  options: { write: { type: "boolean" }, race: list, fleet: list },
  allowPositionals: true,
});
const chosen = choose(positionals, SECTIONS, "section");
const options = { races: choose(values.race, RACES, "race"), fleets: (values.fleet ?? []).map(parseFleet) };
if (values.write && (positionals.length > 0 || values.race))
  fail("--write needs a full run, so that the page tells of one run");

needRust();
const blocks = { machine: describeMachine() };
run(process.execPath, "scripts/build.mjs");
needPeers();
console.log(blocks.machine);
const findings = new Findings();
for (const name of chosen) {
  const start = performance.now();
  blocks[name] = await (await import(`./sections/${SECTIONS[name]}.mjs`))[name](findings, options);
  console.log(`\n## ${name}\n\n${blocks[name]}`);
  say(`${name} took ${duration(performance.now() - start)}`);
}
blocks.losses = lossList(findings.losses);
console.log(`\n## Where we lose\n\n${blocks.losses}`);
if (values.write) rewrite(join(root, "docs/performance.md"), blocks);
