// The names that a sample in docs/ may use without declaring them.
import { readFileSync, writeFileSync } from "node:fs";
import * as library from "mlp-retrain";

const columns = { inputs: ["raw", "temp"], targets: ["kPa"] };
const fleet = library.readTable(readFileSync("fleet.csv")).fleet({ unit: "serial", ...columns });
const unit = library.readTable(readFileSync("unit.csv")).dataset(columns);
const { reference: serial, model, retrainer, units } = library.calibrateFleet(fleet);
const reference = fleet.get(serial);
const pilots = [...fleet.values()].filter((data) => data !== reference);

Object.assign(globalThis, library, { readFileSync, writeFileSync });
Object.assign(globalThis, {
  fleet,
  reference,
  data: reference,
  pilots,
  unit,
  rows: unit.inputs,
  model,
  retrainer,
  units,
});
