// The package from a git URL, which builds itself.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import * as library from "mlp-retrain";
import { root } from "../scripts/shell.mjs";
import { addApp, npmIn, runIn, snapshot } from "./support/install.mjs";
import { scratch } from "./support/scratch.mjs";

test("npm install git+file://… in an empty folder runs the main job", async (context) => {
  const [repository, app] = [snapshot(scratch(context)), scratch(context)];
  // The folder keeps the compiled dependencies from run to run. It is not the checkout's own, whose wasm must stay its own.
  const env = { CARGO_TARGET_DIR: join(root, "target/npm-from-git"), npm_config_prefer_offline: "true" };
  npmIn(app, ["install", "--prefix", app, "--no-audit", "--no-fund", `git+${pathToFileURL(repository)}`], env);

  addApp(app);
  const program = `import * as library from "mlp-retrain"; import { mainJob } from "./job.mjs"; console.log(await mainJob(library));`;
  const { mainJob } = await import(pathToFileURL(join(app, "job.mjs")));
  assert.equal(runIn(app, [process.execPath, "--input-type=module", "--eval", program]), await mainJob(library));
  assert.match(npmIn(app, ["exec", "--offline", "--", "mlp-retrain", "--help"]), /Usage/);
});
