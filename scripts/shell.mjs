// Running other programs, from the root of the checkout.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";

export const root = join(import.meta.dirname, "..");

export const readText = (path) => readFileSync(join(root, path), "utf8");

/** Progress goes to stderr, because `npm pack --json` builds too and owns stdout. */
export const say = (message) => console.error(`mlp-retrain: ${message}`);

export function fail(message) {
  say(message);
  process.exit(1);
}

export function addToPath(...folders) {
  process.env.PATH = [...folders, process.env.PATH].join(delimiter);
}

/** What a program prints, or nothing if it is missing or fails. */
export function output(program, ...args) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: "utf8" });
  return status === 0 ? stdout.trim() : "";
}

export function run(program, ...args) {
  const { status } = spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) fail(`this failed: ${program} ${args.join(" ")}`);
}

/** Calls `job` with these environment variables set. */
export function withVariables(variables, job) {
  const before = Object.keys(variables).map((name) => [name, process.env[name]]);
  Object.assign(process.env, variables);
  try {
    return job();
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  }
}

// These two go through Node, because on Windows npm and its commands are batch files, which need a shell.
export function npm(...args) {
  const script = process.env.npm_execpath;
  if (script?.endsWith("npm-cli.js")) run(process.execPath, script, ...args);
  else run("npm", ...args);
}

/** Runs a command of an installed npm package. */
export function runPackage(name, command, ...args) {
  const { bin } = JSON.parse(readText(`node_modules/${name}/package.json`));
  run(process.execPath, join(root, "node_modules", name, bin[command]), ...args);
}
