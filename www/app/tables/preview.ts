// The first rows of a table, with a choice of role above each column.
import { h, menu } from "../shared/dom.js";
import { counted, whole } from "../shared/format.js";
import { ROLES, type Role } from "./roles.js";
import type { Preview } from "./sheets.js";

/** Further columns share one choice, which is what a table with a column per unit needs. */
const MOST_COLUMNS = 60;
const LISTED_LINES = 20;

function describe({ tables, rowCount, leftOut, name }: Preview): string {
  const where = tables > 1 ? ` in ${counted(tables, "table")}, of which “${name}” is shown` : ` in “${name}”`;
  const unlike = leftOut.length > 0 ? ` Left out, as unlike the longest sheet: ${leftOut.join(", ")}.` : "";
  return `${counted(rowCount, "row")}${where}.${unlike}`;
}

function listSkipped({ skipped }: Preview): HTMLElement {
  const lines = skipped
    .slice(0, LISTED_LINES)
    .map(({ line, reason, text }) => h("li", {}, `Line ${line} (${reason}): ${text}`));
  const summary = h("summary", {}, `${counted(skipped.length, "line")} skipped`);
  return h("details", { hidden: skipped.length === 0 }, summary, h("ul", { className: "note skipped" }, ...lines));
}

/** Returns the function that gives each column's role as it now stands. */
export function showPreview(
  place: HTMLElement,
  preview: Preview,
  offered: Role[],
  onChange?: () => void,
): () => Role[] {
  const { columns, units, rows, roles } = preview;
  const names = columns.slice(0, MOST_COLUMNS).map((name, at) => (units[at] ? `${name} (${units[at]})` : name));
  if (columns.length > MOST_COLUMNS) names.push(`${whole(columns.length - MOST_COLUMNS)} more`);
  const choices = Object.fromEntries(offered.map((role) => [role, ROLES[role]]));
  const selects = names.map((name, at) => {
    const select = menu(choices, { ariaLabel: `Role of ${name}`, onchange: onChange ?? null });
    select.value = at < MOST_COLUMNS && offered.includes(roles[at]) ? roles[at] : "ignored";
    return select;
  });
  const heads = names.map((name, at) => h("th", { scope: "col" }, h("b", { title: name }, name), selects[at]));
  const cellsOf = (row: string[]) => names.map((_, at) => h("td", {}, at < MOST_COLUMNS ? row[at] : "…"));
  const body = h("tbody", {}, ...rows.map((row) => h("tr", {}, ...cellsOf(row))));
  const table = h("table", { className: "preview" }, h("thead", {}, h("tr", {}, ...heads)), body);
  place.replaceChildren(
    h("div", { className: "scroll" }, table),
    h("p", { className: "note" }, describe(preview)),
    listSkipped(preview),
  );
  return () => columns.map((_, at) => selects[Math.min(at, MOST_COLUMNS)].value as Role);
}
