// What each column is for.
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
