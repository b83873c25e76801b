import { join } from "node:path";
import { fault } from "../errors.js";
import { type Calibration, Model, Network, type Precision, type Retrained, safeFileNames } from "../index.node.js";
import { checkWritable, type Output, writeAll } from "./files.js";
import {
  COLUMN_FLAGS,
  COMMON_FLAGS,
  type Command,
  checkNeeds,
  type Flags,
  READING_FLAGS,
  TOLERANCE_FLAGS,
  TRAINING_FLAGS,
  WIDE_FLAGS,
} from "./flags.js";
import { describeReference, outline, runFleetJob } from "./job.js";
import { readFleet } from "./tables.js";
import { columnsOfText, counted, figure, printable, remarksOn } from "./terminal.js";

export const calibrate: Command = {
  purpose: "Calibrate every unit of a fleet, and write the report and the models",
  operands: "TABLE... --inputs COLUMNS --targets COLUMNS",
  description: `Calibrates every unit, and prints its error before and after. Give one long table, one wide table, or a file per unit.
--out names a folder for report.csv, retrainer.bin and models/SERIAL.json. A failed unit gets no model.`,
  flags: {
    Columns: [...COLUMN_FLAGS, ...WIDE_FLAGS],
    Results: ["out", "firmware", "precision", ...COMMON_FLAGS],
    Tolerance: TOLERANCE_FLAGS,
    Method: [...TRAINING_FLAGS, "no-refine"],
    Reading: READING_FLAGS,
  },

  async run(paths, flags) {
    checkNeeds(flags, "firmware", "out");
    checkNeeds(flags, "precision", "firmware");
    const fleet = await readFleet(paths, flags);
    if (fleet.size < 2) {
      const remedy = "name the column of serials with --unit, or a wide table's columns with --units";
      throw fault("invalid-table", `a fleet needs two units or more: ${remedy}. For one reference unit, use prepare`);
    }
    const serials = [...fleet.keys()];
    const stems = safeFileNames(serials);
    const plans = flags.out === undefined ? [] : filePlans(flags.out, serials, stems, flags);
    checkWritable(
      plans.map(([path]) => path),
      flags.force,
    );

    const calibration = runFleetJob(fleet, flags);
    const written = writeAll(
      plans.map(([path, make]) => [path, make(calibration)]),
      flags.force,
    );
    const { summary } = calibration;
    const units = Array.from(calibration.units, ([serial, { report }], at) => ({ serial, stem: stems[at], ...report }));
    const wrote =
      written.length > 0
        ? `Wrote ${counted(written.length, "file")} to ${flags.out}.`
        : "Nothing was written: add --out FOLDER.";
    return {
      status: summary.failed > 0 ? "failed" : summary.suspect > 0 ? "suspect" : "ok",
      text: `${describe(calibration)}\n${wrote}`,
      json: { ...outline(calibration), summary, units, written },
    };
  },
};

type FilePlan = [path: string, make: (calibration: Calibration) => Output[1]];

/** The paths are known before the job, so that a clash costs no training. */
function filePlans(folder: string, serials: string[], stems: string[], flags: Flags): FilePlan[] {
  const perUnit = (subfolder: string, extension: string, make: (model: Model, serial: string) => Output[1]) =>
    serials.map(
      (serial, at): FilePlan => [
        join(folder, subfolder, stems[at] + extension),
        ({ units }) => {
          const { model, report } = units.get(serial) as Retrained;
          return report.status === "failed" ? undefined : make(model, serial);
        },
      ],
    );
  const plans: FilePlan[] = [
    ...perUnit("models", ".json", (model) => `${JSON.stringify(model)}\n`),
    [join(folder, "retrainer.bin"), ({ retrainer }) => retrainer.save()],
    [join(folder, "report.csv"), ({ retrainer, units }) => retrainer.reportCsv(units)],
  ];
  if (flags.firmware === undefined) return plans;
  const [name, precision] = [flags.firmware, flags.precision as Precision];
  // Any model will do to have a bad name or precision refused now.
  Model.fromNetwork(Network.layered([1, 1])).toFirmware({ name, precision });
  return [
    ...perUnit("blobs", ".bin", (model, serial) => model.toBlob({ serial, precision })),
    [join(folder, `${name}.h`), ({ model }) => model.toFirmware({ name, precision })],
    ...plans,
  ];
}

function describe(calibration: Calibration): string {
  const { model, units, summary } = calibration;
  const targets = model.targetNames ?? [];
  const pairs = (before: number[], after: number[]) =>
    targets.flatMap((_, at) => [figure(before[at]), figure(after[at])]);
  const table = columnsOfText(
    [
      ["", "", "", ...targets.flatMap((name) => [name, name])],
      ["unit", "status", "route", ...targets.flatMap(() => ["rms before", "rms after"])],
      ...Array.from(units, ([serial, { report }]) => [
        serial,
        report.status,
        report.route,
        ...pairs(report.rmsBefore, report.rmsAfter),
      ]),
      ["median", "", "", ...pairs(summary.medianRmsBefore, summary.medianRmsAfter)],
    ],
    3,
  );
  const remarks = [
    ...[...units].flatMap(([serial, { report }]) => remarksOn(serial, report)),
    ...summary.warnings.map(printable),
  ];
  const tally = `${counted(summary.units, "unit")}: ${summary.ok} ok, ${summary.suspect} suspect, ${summary.failed} failed.`;
  return [describeReference(calibration), table, remarks.join("\n"), tally].filter(Boolean).join("\n\n");
}
