// Writes print.csv from the files of Debian's package icc-profiles-free. print.LICENSE.txt gives the terms.
import { readFileSync, writeFileSync } from "node:fs";

const [folder = "/usr/share/color/icc"] = process.argv.slice(2);
// The five conditions that share one chart of 1,617 patches.
const CONDITIONS = ["FOGRA39L", "FOGRA40L", "TR003", "TR005", "TR006"];
const HEADINGS = {
  CMYK_C: "Cyan (%)",
  CMYK_M: "Magenta (%)",
  CMYK_Y: "Yellow (%)",
  CMYK_K: "Black (%)",
  LAB_L: "L*",
  LAB_A: "a*",
  LAB_B: "b*",
};

/** The words of each line in a block of a CGATS file. */
function block(text, name) {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.slice(lines.indexOf(`BEGIN_${name}`) + 1, lines.indexOf(`END_${name}`)).map((line) => line.split(/\s+/));
}

const rows = CONDITIONS.flatMap((condition) => {
  const text = readFileSync(`${folder}/${condition}.ti3`, "latin1");
  const [fields] = block(text, "DATA_FORMAT");
  const places = Object.keys(HEADINGS).map((field) => fields.indexOf(field));
  return block(text, "DATA").map((cells) => [condition, ...places.map((at) => Number(cells[at]))]);
});
const lines = [["Condition", ...Object.values(HEADINGS)], ...rows];
writeFileSync(new URL("print.csv", import.meta.url), `${lines.join("\n")}\n`);
