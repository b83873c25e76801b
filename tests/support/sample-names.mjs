// The names that a sample in docs/ may use without declaring them.
import { readFileSync, writeFileSync } from "node:fs";
import * as library from "mlp-retrain";
import * as ort from "onnxruntime-web";

const columns = { inputs: ["raw", "temp"], targets: ["kPa"] };
const fleet = library.readTable(readFileSync("fleet.csv")).fleet({ unit: "serial", ...columns });
const unit = library.readTable(readFileSync("unit.csv")).dataset(columns);
const { reference: serial, model, retrainer, units } = library.calibrateFleet(fleet);
const reference = fleet.get(serial);
const pilots = [...fleet.values()].filter((data) => data !== reference);
const [first, second] = ["S1", "S2"].map((name) => library.readTable(readFileSync(`units/${name}.csv`)));

Object.assign(globalThis, library, { readFileSync, writeFileSync, ort, first, second });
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
