// Calibrates every unit in a fleet's CSV, and prints each one's rms error before and after.
// Run it with `node examples/calibrate-fleet.mjs fleet.csv serial raw,temp kPa` after `npm run build`.
import { readFileSync } from "node:fs";
import { calibrateFleet, readTable } from "mlp-retrain";

try {
  const [file, unit, ...lists] = process.argv.slice(2);
  if (lists.length !== 2) throw new Error("usage: calibrate-fleet.mjs FILE UNIT_COLUMN INPUT,... TARGET,...");
  const [inputs, targets] = lists.map((names) => names.split(","));
  const { reference, units } = calibrateFleet(readTable(readFileSync(file)).fleet({ unit, inputs, targets }));

  console.log(`Trained on ${reference}.`);
  for (const [serial, { report }] of units) {
    console.log(`${serial}: ${report.status}, ${report.route}`);
    for (const [at, before] of report.rmsBefore.entries()) {
      console.log(`  ${targets[at]}: ${before.toExponential(2)} -> ${report.rmsAfter[at].toExponential(2)}`);
    }
    for (const reason of report.reasons) console.log(`  ${reason}`);
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
