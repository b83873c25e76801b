// The tarball's types, as a strict user sees them. The lint stage runs publint and arethetypeswrong.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { readText, root } from "../scripts/shell.mjs";
import { projectWithTarball } from "./support/install.mjs";

const app = projectWithTarball({ after });
const tsc = join(root, "node_modules/typescript", JSON.parse(readText("node_modules/typescript/package.json")).bin.tsc);

const RESOLUTIONS = [
  { extension: "ts", module: "esnext", moduleResolution: "bundler" },
  { extension: "mts", module: "nodenext" },
  { extension: "cts", module: "nodenext" },
];
const USERS = {
  "with no host's types": { names: ["user"], lib: ["es2022"], types: [] },
  "in Node": { names: ["user", "worker"], lib: ["es2022"], types: ["node"] },
  "in a browser": { names: ["user", "worker", "plot"], lib: ["es2022", "dom"], types: [] },
};

for (const { extension, ...resolution } of RESOLUTIONS) {
  for (const [where, { names, ...host }] of Object.entries(USERS)) {
    test(`strict tsc passes: ${resolution.moduleResolution ?? resolution.module}, .${extension}, ${where}`, () => {
      const files = names.map((name) => `${name}.${extension}`);
      for (const [at, name] of names.entries())
        copyFileSync(join(root, `tests/fixtures/types/${name}.ts`), join(app, files[at]));
      const strictness = { strict: true, skipLibCheck: false, exactOptionalPropertyTypes: true };
      const common = { noEmit: true, target: "es2022", typeRoots: [join(root, "node_modules/@types")] };
      writeFileSync(
        join(app, "tsconfig.json"),
        JSON.stringify({ files, compilerOptions: { ...strictness, ...common, ...resolution, ...host } }),
      );
      const { status, stdout } = spawnSync(process.execPath, [tsc], { cwd: app, encoding: "utf8" });
      assert.deepEqual([status, stdout], [0, ""]);
    });
  }
}

const typesFolder = join(app, "node_modules/mlp-retrain/dist/types/esm");
const typesOf = (file) => readFileSync(join(typesFolder, file), "utf8");
const declarations = readdirSync(typesFolder, { recursive: true })
  .filter((file) => file.endsWith(".d.ts"))
  .map(typesOf)
  .join("\n");

/** The names that a file of declarations exports, values and types alike. */
function exportsOf(file) {
  const text = typesOf(file);
  return [
    ...[...text.matchAll(/^export \* from "\.\/(.+)\.js"/gm)].flatMap(([, other]) => exportsOf(`${other}.d.ts`)),
    ...[...text.matchAll(/^export (?:type )?{([^}]*)}/gm)].flatMap(([, list]) => list.match(/\w+(?=\s*(,|$))/g) ?? []),
    ...[...text.matchAll(/^export (?:declare )?(?:function|class|interface|type|const) (\w+)/gm)].map(
      ([, name]) => name,
    ),
  ];
}

const ENTRIES = Object.keys(JSON.parse(readText("package.json")).exports).filter((path) => /^\.(\/\w+)?$/.test(path));
const publicNames = new Set(ENTRIES.flatMap((path) => exportsOf(`${path.slice(2) || "index"}.d.ts`)));
const codeInReference = readText("docs/api.md")
  .match(/`[^`\n]+`/g)
  .join(" ");
const missingFromReference = (names) => [...names].filter((name) => !new RegExp(`\\b${name}\\b`).test(codeInReference));

test("every public name has a doc comment", () => {
  const bare = declarations.matchAll(/(?<!\*\/\n)^export (?:declare )?(?:function|class|interface|type) (\w+)/gm);
  assert.deepEqual(
    Array.from(bare, ([, name]) => name).filter((name) => publicNames.has(name)),
    [],
  );
});

test("docs/api.md has every export of every entry", () => {
  for (const name of ["calibrateFleet", "UnitReport", "init", "prepare", "Figure"])
    assert.ok(publicNames.has(name), name);
  assert.deepEqual(missingFromReference(publicNames), []);
});

test("docs/api.md has every member of a class, and every method of an interface", () => {
  const bodies = [...declarations.matchAll(/^export (?:declare )?(class|interface) (\w+).*{\n([\s\S]*?)^}/gm)];
  const patterns = {
    class: /(?<=^ {4}(?:static |readonly |get )?)\w+(?=[:(<])/gm,
    interface: /(?<=^ {4})\w+(?=[(<])/gm,
  };
  const members = new Set(
    bodies.flatMap(([, kind, name, body]) => (publicNames.has(name) && body.match(patterns[kind])) || []),
  );
  for (const name of ["stepMany", "fromJSON", "inputRange", "wideFleet"]) assert.ok(members.has(name), name);
  members.delete("constructor");
  assert.deepEqual(missingFromReference(members), []);
});

test("docs/api.md has every name that the crate exports", () => {
  const lists = readText("src/lib.rs").match(/(?<=^pub (?:use \w+::|mod ))[^;]+/gm);
  assert.deepEqual(missingFromReference(lists.join().match(/\w+/g)), []);
});
