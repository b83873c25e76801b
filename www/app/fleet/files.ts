// In the worker: the files to download.
import { strToU8, Zip, ZipPassThrough } from "fflate";
import { type Retrainer, safeFileNames } from "mlp-retrain/slim";
import type { Unit } from "./detail.js";
import { mapInSlices } from "./jobs.js";

type Content = string | Uint8Array;

const C_NAME = { name: "calibration" };
/** The most entries that a zip without 64-bit extensions can hold, less one for the firmware. */
const MOST_ZIPPED_UNITS = 65_534;

const FORMATS = {
  json: ({ model }: Unit) => JSON.stringify(model),
  onnx: ({ model }: Unit) => model.toOnnx(),
  h: ({ model }: Unit) => model.toC(C_NAME),
  bin: ({ model, serial }: Unit) => model.toBlob({ serial }),
} satisfies Record<string, (unit: Unit) => Content>;

export type Format = keyof typeof FORMATS;

export const fileOf = (name: string, ...parts: Content[]) => ({ name, content: new Blob(parts as BlobPart[]) });

export const unitFile = (unit: Unit, format: Format) =>
  fileOf(`${safeFileNames([unit.serial])[0]}.${format}`, FORMATS[format](unit));

/** A file for each unit, in a folder named by its verdict so that a failed unit's is not flashed by accident. */
export async function fleetZip(retrainer: Retrainer, units: Unit[], format: Format) {
  if (units.length > MOST_ZIPPED_UNITS) throw new Error(`A zip holds at most ${MOST_ZIPPED_UNITS} units.`);
  const chunks: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
  });
  const add = (name: string, content: Content) => {
    const entry = new ZipPassThrough(name);
    zip.add(entry);
    entry.push(typeof content === "string" ? strToU8(content) : content, true);
  };
  if (format === "bin") add(`${C_NAME.name}.h`, retrainer.model.toFirmware(C_NAME));
  const stems = safeFileNames(units.map(({ serial }) => serial));
  await mapInSlices("pack", "Packing", units, (unit, at) =>
    add(`${unit.report.status}/${stems[at]}.${format}`, FORMATS[format](unit)),
  );
  zip.end();
  return fileOf(format === "bin" ? "firmware.zip" : `models-${format}.zip`, ...chunks);
}
