// Compiles and runs generated C, as strictly as a firmware team might.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const WARNINGS = "-Wall -Wextra -pedantic -Werror -Wconversion -Wshadow -Wdouble-promotion -Wcast-qual -Wundef";
export const C = ["cc", "-std=c99"];
export const CPP = ["c++", "-x", "c++", "-O2"];

/** Builds every `.c` among `files` into one program, and returns what it prints. */
export function run(files, [compiler, ...flags] = C) {
  const cwd = mkdtempSync(join(tmpdir(), "mlp-retrain-"));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    const sources = Object.keys(files).filter((name) => name.endsWith(".c"));
    execFileSync(compiler, [...flags, ...WARNINGS.split(" "), ...sources, "-lm", "-o", "main"], { cwd, stdio: "pipe" });
    return execFileSync(join(cwd, "main"), { cwd, encoding: "utf8" }).trim();
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** What an output holds if the C did not write it. */
export const UNWRITTEN = -12345;

/**
 * Runs each case `{ model, rows, precision }` in one program, from its own header or from its firmware and blob.
 * Returns for each `{ check, statuses, outputs }`.
 */
export function predict(cases, { compiler, useBlob = false } = {}) {
  const files = {};
  const blocks = cases.map(({ model, rows, precision = "float", edit = (header) => header }, index) => {
    const name = `m${index}`;
    const NAME = name.toUpperCase();
    files[`${name}.h`] = edit(useBlob ? model.toFirmware({ name, precision }) : model.toC({ name, precision }));
    // As bytes, so that NaN survives -ffast-math; and the blob one byte in, so that it is misaligned.
    const inputs = new Uint8Array((precision === "float" ? Float32Array : Float64Array).from(rows.flat()).buffer);
    const load = () => `static const unsigned char flash[] = {0, ${model.toBlob({ serial: name, precision })}};
      ${name}_unit unit;
      if (${name}_load(&unit, flash + 1, ${NAME}_BLOB_SIZE) != ${NAME}_OK) return 1;`;
    return `{
      static const volatile unsigned char rows[] = {${inputs}};
      ${useBlob ? load() : ""}
      printf("%d", ${name}_self_check(${useBlob ? "&unit" : ""}));
      for (size_t at = 0; at < sizeof rows;) {
        ${precision} x[${NAME}_INPUTS], y[${NAME}_OUTPUTS];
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
    .map((line) => {
      const [[check], ...rows] = line.split(";").map((part) => part.split(" ").map(Number));
      return { check, statuses: rows.map((row) => row[0]), outputs: rows.map((row) => row.slice(1)) };
    });
}
