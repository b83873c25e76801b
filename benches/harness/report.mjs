// Markdown for the terminal and for docs/performance.md, and the record of targets and losses.
import { readFileSync, writeFileSync } from "node:fs";

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en-US", { maximumSignificantDigits: 3 });
export const times = (ratio) => `${figure(ratio)}×`;
export const count = (value) => value.toLocaleString("en-US");
export const label = ({ name, float32 }) => (float32 ? `${name} (f32)` : name);

export function duration(ms) {
  if (ms >= 1000) return `${figure(ms / 1000)} s`;
  if (ms >= 1) return `${figure(ms)} ms`;
  return ms >= 1e-3 ? `${figure(ms * 1e3)} µs` : `${figure(ms * 1e6)} ns`;
}

export const table = (header, rows) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** What one section found. */
export class Findings {
  /** Each with the factor by which it falls short. */
  losses = [];

  lose(factor, text) {
    this.losses.push({ factor, text });
  }

  /** `margin` is the result over the goal, so 1 or more meets it. Returns the verdict for a table. */
  target(margin, text) {
    if (margin < 1) this.lose(1 / margin, `Missed target: ${text}`);
    return margin < 1 ? "**missed**" : "met";
  }
}

export function lossList(losses) {
  const worstFirst = losses.toSorted((a, b) => b.factor - a.factor);
  return worstFirst.map(({ factor, text }) => `- ${times(factor)}. ${text}.`).join("\n") || "Nowhere in this run.";
}

/** Replaces what stands between `<!-- bench:NAME -->` and `<!-- /bench -->`, for each name in `blocks`. */
export function rewrite(path, blocks) {
  let text = readFileSync(path, "utf8");
  for (const [name, block] of Object.entries(blocks)) {
    const place = new RegExp(`(<!-- bench:${name} -->)[^]*?(<!-- /bench -->)`);
    if (!place.test(text)) throw new Error(`${path} has no marker for "${name}"`);
    text = text.replace(place, (_, opening, closing) => `${opening}\n\n${block}\n\n${closing}`);
  }
  writeFileSync(path, text);
}
