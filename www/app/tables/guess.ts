// A first guess at each column's role, for the visitor to confirm.
import type { Table } from "mlp-retrain";
import type { Role } from "./roles.js";

const SERIAL = /^(serial|s\/?n|unit|device|dut|sensor|probe|board|part)[\s_-]*(id|no\.?|number|#)?$|^id$/i;
const BOOKKEEPING = /^(point|index|row|sample|step|no\.?|#|date|time|timestamp)$/i;
const TARGET = /^(ref|true|actual|target|standard|applied)/i;
const UNNAMED = /^column \d+$/;
const GUESSED_FROM_CELLS = 200_000;
/** Text with one value in more of the rows than this is a remark, such as the operator's name, and no serial. */
const LARGEST_SHARE_OF_A_UNIT = 0.8;
const FEWEST_UNIT_COLUMNS = 3;
const LEAST_CORRELATION_OF_UNITS = 0.9;

/** Without a telling name, the serial is text that repeats, and the target is the last column of numbers. */
export function guessRoles(table: Table, isAlone: boolean): Role[] {
  const { columns } = table;
  const numeric = new Set(table.numericColumns);
  const rows = table.preview(Math.ceil(GUESSED_FROM_CELLS / columns.length));
  const cellsAt = (at: number) => rows.map((row) => row[at]);
  const repeats = (at: number) => 2 * new Set(cellsAt(at)).size <= rows.length;
  const isVaried = (at: number) => largestGroup(cellsAt(at), String).length <= LARGEST_SHARE_OF_A_UNIT * rows.length;
  const isFilled = (at: number) => 2 * cellsAt(at).filter(Boolean).length > rows.length;
  const isLabel = (name: string, at: number) =>
    isAlone && !numeric.has(name) && !BOOKKEEPING.test(name) && repeats(at) && isVaried(at);
  const serial = columns.find((name, at) => SERIAL.test(name) && repeats(at)) ?? columns.find(isLabel);
  const measured = columns.filter(
    (name, at) => numeric.has(name) && name !== serial && !BOOKKEEPING.test(name) && isFilled(at),
  );
  const units = new Set(isAlone && serial === undefined ? unitColumns(table, measured) : []);
  const unitsAreTargets = units.size > 0 && units.size < measured.length && !measured.some((name) => TARGET.test(name));
  const target = unitsAreTargets ? undefined : (measured.findLast((name) => TARGET.test(name)) ?? measured.at(-1));
  const inputs = new Set(measured);
  return columns.map((name) => {
    if (name === serial) return "serial";
    if (name === target) return "target";
    if (units.has(name)) return unitsAreTargets ? "own-target" : "own-input";
    return inputs.has(name) ? "input" : "ignored";
  });
}

/** Columns are one unit each if their names differ only in digits or the last word, and most of them move together. */
function unitColumns(table: Table, measured: string[]): string[] {
  const named = measured.filter((name) => !TARGET.test(name) && !UNNAMED.test(name));
  const alike = largestGroup(named, (name) => name.replace(/\d+/g, "0").replace(/[\s_-][a-z\d]+$/i, ""));
  if (alike.length < FEWEST_UNIT_COLUMNS) return [];
  try {
    const [first, ...others] = alike.map((name) => table.numbers(name));
    const following = others.filter((other) => correlation(first, other) >= LEAST_CORRELATION_OF_UNITS);
    return 2 * following.length > others.length ? alike : [];
  } catch {
    // A cell that is no number is reported once the visitor uses its column.
    return [];
  }
}

function largestGroup(texts: string[], keyOf: (text: string) => string): string[] {
  const groups = new Map<string, string[]>();
  for (const text of texts) {
    const group = groups.get(keyOf(text)) ?? [];
    group.push(text);
    groups.set(keyOf(text), group);
  }
  return [...groups.values()].reduce((largest, group) => (group.length > largest.length ? group : largest), []);
}

/** Over the rows where neither has a gap. */
function correlation(xs: Float64Array, ys: Float64Array): number {
  const [u, v] = [xs, ys].map((values) => {
    const kept = values.filter((_, row) => !Number.isNaN(xs[row] + ys[row]));
    const mean = kept.reduce((sum, value) => sum + value, 0) / kept.length;
    return kept.map((value) => value - mean);
  });
  const dot = (a: Float64Array, b: Float64Array) => a.reduce((sum, value, row) => sum + value * b[row], 0);
  return dot(u, v) / Math.sqrt(dot(u, u) * dot(v, v));
}
