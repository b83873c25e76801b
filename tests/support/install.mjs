// The package as a user gets it: installed in a folder outside the checkout.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/shell.mjs";
import { scratch } from "./scratch.mjs";

/** What a program prints. A failure throws, with its standard error. */
export const runIn = (cwd, [program, ...args], env = {}) =>
  execFileSync(program, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", stdio: "pipe" }).trim();

export function npmIn(cwd, args, env) {
  const script = process.env.npm_execpath;
  return runIn(cwd, [...(script?.endsWith("npm-cli.js") ? [process.execPath, script] : ["npm"]), ...args], env);
}

/** A project with the packed tarball installed, and no script run. */
export function projectWithTarball(scope) {
  const folder = scratch(scope);
  const [{ filename }] = JSON.parse(npmIn(root, ["pack", "--json", "--ignore-scripts", "--pack-destination", folder]));
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  npmIn(folder, ["install", "--offline", "--ignore-scripts", "--no-audit", "--no-fund", `./${filename}`]);
  return folder;
}

/** Adds the programs of tests/fixtures/app. */
export function addApp(folder) {
  cpSync(join(root, "tests/fixtures/app"), folder, { recursive: true });
  cpSync(join(root, "tests/support/fleet.mjs"), join(folder, "fleet.mjs"));
}

/** Commits the working tree to a new repository. The same files give the same commit, which caches then know. */
export function snapshot(folder) {
  rmSync(folder, { recursive: true, force: true });
  for (const name of readdirSync(root).filter((name) => ![".git", "target", "node_modules"].includes(name))) {
    cpSync(join(root, name), join(folder, name), { recursive: true });
  }
  const date = "2000-01-01T00:00:00Z";
  const settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"];
  const git = ["git", ...settings.flatMap((setting) => ["-c", setting])];
  for (const step of ["init", "add --all", "commit --no-verify --message snapshot"]) {
    runIn(folder, [...git, ...step.split(" ")], { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date });
  }
  return folder;
}
