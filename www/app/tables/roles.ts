// What each column is for, and a first guess for the visitor to confirm.
import type { Columns, Table } from "mlp-retrain";

export const ROLES = {
  ignored: "Ignore",
  input: "Input",
  target: "Target",
  serial: "Serial",
  deviation: "Std. deviation",
  verification: "Verification flag",
  "own-input": "One unit’s input",
  "own-target": "One unit’s target",
};

export type Role = keyof typeof ROLES;

const SERIAL = /^(serial|s\/?n|unit|device|dut|sensor|probe|board|part)[\s_-]*(id|no\.?|number|#)?$|^id$/i;
const BOOKKEEPING = /^(point|index|row|sample|step|no\.?|#|date|time|timestamp)$/i;
const TARGET = /^(ref|true|actual|target|standard|applied)/i;
const GUESSED_FROM_CELLS = 200_000;

/** A column is likely the serial by its name, or as text that repeats. The last column of numbers is the target. */
export function guessRoles(table: Table, isAlone: boolean): Role[] {
  const { columns } = table;
  const numeric = new Set(table.numericColumns);
  const rows = table.preview(Math.ceil(GUESSED_FROM_CELLS / columns.length));
  const repeats = (at: number) => 2 * new Set(rows.map((row) => row[at])).size <= rows.length;
  const isLabel = (name: string, at: number) => isAlone && !numeric.has(name) && !BOOKKEEPING.test(name) && repeats(at);
  const serial = columns.find((name, at) => SERIAL.test(name) && repeats(at)) ?? columns.find(isLabel);
  const measured = table.numericColumns.filter((name) => name !== serial && !BOOKKEEPING.test(name));
  const target = measured.findLast((name) => TARGET.test(name)) ?? measured.at(-1);
  const inputs = new Set(measured);
  return columns.map((name) => {
    if (name === serial) return "serial";
    return name === target ? "target" : inputs.has(name) ? "input" : "ignored";
  });
}

export const withRole = (table: Table, roles: Role[], role: Role) =>
  table.columns.filter((_, at) => roles[at] === role);

/** The one column in a role that only one can have. */
export function onlyOne(table: Table, roles: Role[], role: Role): string | undefined {
  const [first, second] = withRole(table, roles, role);
  if (second === undefined) return first;
  throw new Error(`Only one column can be the ${ROLES[role].toLowerCase()}, but “${first}” and “${second}” both are.`);
}

export function columnsOf(table: Table, roles: Role[]): Columns {
  const [inputs, targets, deviations] = (["input", "target", "deviation"] as const).map((role) =>
    withRole(table, roles, role),
  );
  return { inputs, targets, deviations, verification: onlyOne(table, roles, "verification") };
}
