// In the worker: tables and their columns' roles into units.
import { type Dataset, fleetFromTables, type Model, type Table } from "mlp-retrain/slim";
import { columnsOf, onlyOne, type Role, withRole } from "../tables/roles.js";
import { type Sheets, within } from "../tables/sheets.js";

export type Readings = Dataset<number[][]>;

/** The roles tell the layout: a column of serials, a column for each unit, or else a table for each unit. */
export async function assemble(
  sheets: Sheets,
  roles: Role[],
  skipIncompleteRows: boolean,
): Promise<Map<string, Readings>> {
  const [first] = sheets.values();
  const columns = { ...columnsOf(first, roles), skipIncompleteRows };
  const unit = onlyOne(first, roles, "serial");
  const [asInput, asTarget] = [withRole(first, roles, "own-input"), withRole(first, roles, "own-target")];
  const layouts = [unit !== undefined, asInput.length > 0, asTarget.length > 0].filter(Boolean).length;
  if (layouts === 0) return fleetFromTables(sheets, columns);
  if (layouts > 1)
    throw new Error("Tell units apart in one way: by a serial, by their own inputs, or by their own targets.");

  const role = asInput.length > 0 ? "input" : "target";
  const fleet = new Map<string, Readings>();
  for (const [name, table] of sheets) {
    await within(name, () => {
      const units =
        unit === undefined
          ? table.wideFleet({ ...columns, units: [...asInput, ...asTarget], role })
          : table.fleet({ ...columns, unit });
      for (const [serial, readings] of units) {
        if (fleet.has(serial)) throw new Error(`the unit “${serial}” is in another table too`);
        fleet.set(serial, readings);
      }
    });
  }
  return fleet;
}

export function namesOf({ inputNames, targetNames, network }: Model): { inputs: string[]; targets: string[] } {
  const numbered = (noun: string, length: number) => Array.from({ length }, (_, at) => `${noun} ${at}`);
  return {
    inputs: inputNames ?? numbered("input", network.inputCount),
    targets: targetNames ?? numbered("target", network.outputCount),
  };
}

/** One unit's readings for a model: by name under a header, or else inputs first and then targets. */
export function readingsFor(model: Model, table: Table): Readings {
  const { inputs, targets } = namesOf(model);
  const { columns } = table;
  const hasNames = columns[0] !== "column 1" && model.inputNames !== undefined;
  if (!hasNames && columns.length !== inputs.length + targets.length) {
    throw new Error(`The rows have ${columns.length} columns, but need these: ${[...inputs, ...targets].join(", ")}.`);
  }
  const chosen = hasNames
    ? { inputs, targets }
    : { inputs: columns.slice(0, inputs.length), targets: columns.slice(inputs.length) };
  return { ...table.dataset(chosen), inputNames: model.inputNames, targetNames: model.targetNames };
}
