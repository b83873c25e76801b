// Turns www/lib into the published files: ES modules, CommonJS for loaders such as Jest's, and the types of both.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { runPackage } from "./shell.mjs";
import { MODULES } from "./wasm.mjs";

// Files of www/lib. Each needs a line under "exports" or "bin" in package.json.
const MODULE_ENTRIES = ["index", "index.node", "slim", "plot", "worker", "worker.node", "cli/main"];
const COMMONJS_ENTRIES = ["commonjs", "slim", "plot", "workbook-module"];

/** CommonJS has no chunks, so the workbook reader would otherwise be inlined in each entry. */
const workbooksApart = {
  name: "workbooks-apart",
  setup: (build) =>
    build.onResolve({ filter: /workbook-module\.js$/ }, () => ({ path: "./workbook-module.cjs", external: true })),
};

/** A worker's models export nothing, so its program need not hold a second copy of that wasm. */
const withoutExports = {
  name: "without-exports",
  setup: (build) => build.onLoad({ filter: /exports.base64\.js$/ }, () => ({ contents: 'export default "";' })),
};

/** esbuild escapes all but comments. One "Δ" there makes V8 keep megabytes of base64 as UTF-16, and start 3 ms later. */
function escapeToAscii(path) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(path, readFileSync(path, "utf8").replace(/[\u0080-\uffff]/g, escaped));
}

/** wasm-bindgen's types, less the loader and `Symbol.dispose`, which need libs that a user may not have. */
function publicBindings(module) {
  const types = readFileSync(`www/lib/generated/${module}/mlp_retrain.d.ts`, "utf8");
  const kept = types.slice(0, types.indexOf("export type InitInput"));
  return `${kept.replace(/^.*\[Symbol\.dispose\].*\n/gm, "")}export {};\n`;
}

function writeTypes(folder) {
  runPackage("typescript", "tsc", "--project", "tsconfig.build.json", "--outDir", `${folder}/esm`);
  for (const module of Object.keys(MODULES)) {
    mkdirSync(`${folder}/esm/generated/${module}`, { recursive: true });
    writeFileSync(`${folder}/esm/generated/${module}/mlp_retrain.d.ts`, publicBindings(module));
  }
  cpSync(`${folder}/esm`, `${folder}/cjs`, { recursive: true });
  writeFileSync(`${folder}/cjs/package.json`, '{ "type": "commonjs" }\n');
}

export async function bundle(folder) {
  // Imported late, because a fresh checkout has no node_modules until the build has begun.
  const { build } = await import("esbuild");
  const common = (entries) => ({
    entryPoints: entries.map((name) => `www/lib/${name}.ts`),
    outdir: folder,
    bundle: true,
    target: "es2022",
    external: ["node:*"],
    inject: ["www/lib/text-codecs.ts"],
  });
  const thread = await build({
    ...common(["worker-thread"]),
    format: "iife",
    minify: true,
    write: false,
    plugins: [withoutExports],
  });
  const define = { WORKER_SOURCE: JSON.stringify(thread.outputFiles[0].text) };
  // The entries share their chunks, so that a Model is one class whichever entry it came from.
  await build({ ...common(MODULE_ENTRIES), define, format: "esm", splitting: true, chunkNames: "shared-[hash]" });
  await build({
    ...common(COMMONJS_ENTRIES),
    format: "cjs",
    platform: "node",
    outExtension: { ".js": ".cjs" },
    plugins: [workbooksApart],
    supported: { "dynamic-import": false },
    define,
  });
  for (const name of ["index", "worker"]) {
    writeFileSync(`${folder}/${name}.node.cjs`, `module.exports = require("./commonjs.cjs").${name};\n`);
  }
  for (const name of readdirSync(folder)) if (/\.c?js$/.test(name)) escapeToAscii(`${folder}/${name}`);
  cpSync("www/lib/generated/core/mlp_retrain_bg.wasm", `${folder}/mlp_retrain.wasm`);
  writeTypes(`${folder}/types`);
}
