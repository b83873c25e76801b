// Files of readings into units.
import { readFile } from "node:fs/promises";
import { parse } from "node:path";
import { buffer } from "node:stream/consumers";
import { fault, type RetrainError } from "../errors.js";
import {
  type Columns,
  type Dataset,
  type ReadTableOptions,
  readTable,
  type Table,
  type UnitColumns,
} from "../index.node.js";
import { checkNeeds, type Flags, numberOf } from "./flags.js";
import { note } from "./terminal.js";

const STANDARD_INPUT = "-";
const DELIMITERS = new Map([
  ["tab", "\t"],
  ["space", " "],
]);

const labelOf = (path: string) => (path === STANDARD_INPUT ? "standard input" : path);

/** Names the file in whatever goes wrong with it. */
export async function withFile<T>(path: string, use: () => T | Promise<T>): Promise<T> {
  try {
    return await use();
  } catch (error) {
    (error as RetrainError).message = `${labelOf(path)}: ${(error as Error).message}`;
    throw error;
  }
}

async function tableAt(path: string, flags: Flags): Promise<Table> {
  const { encoding, decimal, delimiter } = flags;
  const options = {
    encoding,
    decimal,
    delimiter: DELIMITERS.get(delimiter ?? "") ?? delimiter,
    headerLine: numberOf(flags, "header-line"),
  };
  const table = await withFile(path, async () => {
    const bytes = await (path === STANDARD_INPUT ? buffer(process.stdin) : readFile(path));
    return readTable(bytes, options as ReadTableOptions);
  });
  if (table.skipped.length > 0) {
    const lines = table.skipped.slice(0, 5).map(({ line, reason }) => `${line} (${reason})`);
    const rest = table.skipped.length - lines.length;
    note(`${labelOf(path)}: lines skipped: ${lines.join(", ")}${rest > 0 ? ` and ${rest} more` : ""}`);
  }
  return table;
}

/** A name with a comma in it stays whole if it is given alone. */
function namesIn(table: Table, lists: string[] | undefined): string[] | undefined {
  return lists?.flatMap((list) => (table.columns.includes(list) ? list : list.split(",")));
}

function columnsOf(table: Table, flags: Flags): Columns {
  const [inputs, targets, deviations] = [flags.inputs, flags.targets, flags.deviations].map((lists) =>
    namesIn(table, lists),
  );
  if (flags.units ? !inputs && !targets : !inputs || !targets) {
    const choice = table.numericColumns.join(", ");
    throw fault("invalid-option", `name the columns with --inputs and --targets; those with numbers are ${choice}`);
  }
  return {
    inputs,
    targets,
    deviations,
    verification: flags.verification,
    skipIncompleteRows: flags["skip-incomplete-rows"],
  };
}

/** The units of a long or wide table. Undefined for any other, which is one unit. */
function unitsIn(table: Table, flags: Flags): Map<string, Dataset> | undefined {
  if ([flags.unit, flags.units, flags["per-file"]].filter(Boolean).length > 1) {
    throw fault("invalid-option", "give only one of --unit, --units and --per-file");
  }
  if (flags["per-file"]) return undefined;
  const columns = columnsOf(table, flags);
  const units = namesIn(table, flags.units);
  if (units)
    return table.wideFleet({ ...columns, units, role: flags.role as UnitColumns["role"], name: flags["reading-name"] });
  const called = (name: string) => table.columns.find((column) => column.toLowerCase() === name);
  const unit = flags.unit ?? called("serial") ?? called("unit");
  return unit === undefined ? undefined : table.fleet({ ...columns, unit });
}

/** The units of all the files. A file with no serials in it is a unit, which takes the file's name. */
export async function readFleet(paths: string[], flags: Flags): Promise<Map<string, Dataset>> {
  if (paths.length === 0) throw fault("invalid-option", 'name the tables to read, or "-" for standard input');
  checkNeeds(flags, "role", "units");
  checkNeeds(flags, "reading-name", "units");
  const fleet = new Map<string, Dataset>();
  for (const path of paths) {
    const table = await tableAt(path, flags);
    await withFile(path, () => {
      const units = unitsIn(table, flags) ?? [[parse(path).name, table.dataset(columnsOf(table, flags))] as const];
      for (const [serial, data] of units) {
        if (fleet.has(serial)) throw fault("invalid-table", `unit "${serial}" is in an earlier file too`);
        fleet.set(serial, data);
      }
    });
  }
  return spelledAlike(fleet);
}

/** Files may spell one column in several ways, where a model takes only one. */
function spelledAlike(fleet: Map<string, Dataset>): Map<string, Dataset> {
  const [{ inputNames, targetNames } = {} as Dataset] = fleet.values();
  return new Map(Array.from(fleet, ([serial, data]) => [serial, { ...data, inputNames, targetNames }]));
}

/** One unit, and its serial if the table or `--serial` gives one. */
export async function readUnit(path: string | undefined, flags: Flags): Promise<{ serial?: string; data: Dataset }> {
  if (path === undefined && process.stdin.isTTY) throw fault("invalid-option", "name the unit's table, or pipe it in");
  const table = await tableAt(path ?? STANDARD_INPUT, flags);
  return withFile(path ?? STANDARD_INPUT, () => {
    const units = unitsIn(table, flags);
    if (units === undefined) return { serial: flags.serial, data: table.dataset(columnsOf(table, flags)) };
    const [first] = units.keys();
    if (flags.serial === undefined && units.size > 1) {
      throw fault("invalid-table", `it holds ${units.size} units; choose one with --serial, such as "${first}"`);
    }
    const serial = flags.serial ?? first;
    const data = units.get(serial);
    if (data === undefined) throw fault("invalid-table", `it has no unit "${serial}"; its first is "${first}"`);
    return { serial, data };
  });
}
