// Compiles and runs generated C, as strictly as a firmware team might.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const WARNINGS =
  "-Wall -Wextra -pedantic -Werror -Wconversion -Wshadow -Wdouble-promotion -Wcast-qual -Wundef".split(" ");
export const C = ["cc", "-std=c99"];
export const CPP = ["c++", "-x", "c++", "-O2"];
const clang = ["clang-19", "clang"].find((name) => spawnSync(name, ["--version"]).status === 0);
if (process.env.CI && !clang) throw new Error("CI needs Clang, which .ci/run installs");
/** Undefined where there is none. */
export const CLANG = clang && [clang, "-std=c99"];

export const STATUS = {
  OK: 0,
  OUT_OF_RANGE: 1,
  NOT_FINITE: 2,
  OVERFLOW: 3,
  CHECK_FAILED: 4,
  NOT_A_BLOB: 5,
  TRUNCATED: 6,
  DAMAGED: 7,
  NEWER_VERSION: 8,
  OTHER_FIRMWARE: 9,
  NOT_LOADED: 10,
};

/** Runs `job` in a new folder that holds `files`, and removes it afterwards. */
export function inFolder(files, job) {
  using folder = mkdtempDisposableSync(join(tmpdir(), "mlp-retrain-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder.path, name), content);
  return job(folder.path);
}

/** Builds every `.c` among `files` into one program, and returns what it prints. */
export function run(files, [compiler, ...flags] = C) {
  const sources = Object.keys(files).filter((name) => name.endsWith(".c"));
  return inFolder(files, (cwd) => {
    execFileSync(compiler, [...flags, ...WARNINGS, ...sources, "-lm", "-o", "main"], { cwd, stdio: "pipe" });
    return execFileSync(join(cwd, "main"), { cwd, encoding: "utf8" }).trim();
  });
}

/** What an output holds if the C did not write it. */
export const UNWRITTEN = -12345;

/**
 * Runs each case `{ model, rows, precision }` in one program, from its own header or from its firmware and blob.
 * Returns for each `{ check, statuses, outputs }`.
 */
export function predict(cases, { compiler, useBlob = false } = {}) {
  const [files, formats] = [{}, []];
  const blocks = cases.map(({ model, rows, precision = "float", edit = (header) => header }, index) => {
    const name = `m${index}`;
    const NAME = name.toUpperCase();
    files[`${name}.h`] = edit(useBlob ? model.toFirmware({ name, precision }) : model.toC({ name, precision }));
    // As bytes, so that NaN survives -ffast-math; and the blob one byte in, so that it is misaligned.
    formats.push(formatOf(files[`${name}.h`], precision));
    const { type, Values, encode } = formats[index];
    const inputs = new Uint8Array(Values.from(rows.flatMap(encode)).buffer);
    const load = () => `static const unsigned char flash[] = {0, ${model.toBlob({ serial: name, precision })}};
      ${name}_unit unit;
      if (${name}_load(&unit, flash + 1, ${NAME}_BLOB_SIZE) != ${NAME}_OK) return 1;`;
    return `{
      static const volatile unsigned char rows[] = {${inputs}};
      ${useBlob ? load() : ""}
      printf("%d", ${name}_self_check(${useBlob ? "&unit" : ""}));
      for (size_t at = 0; at < sizeof rows;) {
        ${type} x[${NAME}_INPUTS], y[${NAME}_OUTPUTS];
        for (size_t i = 0; i < sizeof x; i++) ((unsigned char *)x)[i] = rows[at++];
        for (int i = 0; i < ${NAME}_OUTPUTS; i++) y[i] = ${UNWRITTEN};
        printf(";%d", ${name}_predict(${useBlob ? "&unit, " : ""}x, y));
        for (int i = 0; i < ${NAME}_OUTPUTS; i++) printf(" %.17g", (double)y[i]);
      }
      puts("");
    }`;
  });
  const includes = Object.keys(files).map((file) => `#include "${file}"\n`);
  files["main.c"] = `#include <stdio.h>\n${includes.join("")}int main(void) {${blocks.join("\n")}}\n`;
  return run(files, compiler)
    .split("\n")
    .map((line, index) => {
      const [[check], ...rows] = line.split(";").map((part) => part.split(" ").map(Number));
      return {
        check,
        statuses: rows.map((row) => row[0]),
        outputs: rows.map((row) => formats[index].decode(row.slice(1))),
      };
    });
}

/** The formats that a fixed-point header states. */
export function fractionBits(header) {
  const listed = (kind) => JSON.parse(`[${header.match(new RegExp(`_${kind}_FRACTION_BITS {(.*)}`))[1]}]`);
  return { inputs: listed("INPUT"), outputs: listed("OUTPUT") };
}

/** A header's C type, its typed array, and the conversions of a row from and to the data's units. */
export function formatOf(header, precision) {
  if (precision === "fixed") return fixedFormat(fractionBits(header));
  const Values = precision === "float" ? Float32Array : Float64Array;
  return { type: precision, Values, encode: (row) => row, decode: (row) => row };
}

export function fixedFormat({ inputs, outputs }) {
  const nearest = (x) => Math.min(Math.max(Math.sign(x) * Math.round(Math.abs(x)), -(2 ** 31)), 2 ** 31 - 1);
  return {
    type: "int32_t",
    Values: Int32Array,
    encode: (row) => row.map((x, at) => nearest(x * 2 ** inputs[at])),
    decode: (row) => row.map((y, at) => y / 2 ** outputs[at]),
  };
}
