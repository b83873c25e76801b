// A simulated fleet of piezoresistive pressure sensors. Nothing here was measured.
import { normals, spaced } from "../../common/numbers.js";

type Point = { kPa: number; celsius: number };

const UNITS = 60;
const NOISE_COUNTS = 6;
const GRID: Point[] = spaced(-20, 80, 6).flatMap((celsius) => spaced(0, 400, 9).map((kPa) => ({ kPa, celsius })));
/** The last units are measured at the grid's corners and four points inside it. */
const FIRST_QUICK_UNIT = 49;
const QUICK_ROWS = [0, 8, 13, 20, 33, 40, 45, 53];

/** By unit, what a fault makes of a sound reading. */
const FAULTS: Record<number, (counts: number, row: number, normal: () => number) => number> = {
  // A loose contact spoils one reading.
  7: (counts, row) => (row === 22 ? counts + 420 : counts),
  // A noisy amplifier.
  19: (counts, _, normal) => counts + 9 * NOISE_COUNTS * normal(),
  // A part of another pressure range.
  31: (counts) => 4000 + 0.6 * (counts - 4000),
  // A blocked port.
  42: (_, __, normal) => 9000 + NOISE_COUNTS * normal(),
};

/** One sensor: its offset, span and bow, and the drift of each with temperature. */
function sensor(normal: () => number): (point: Point) => number {
  const about = (mean: number, spread: number) => mean + spread * normal();
  const [offset, offsetDrift, offsetBend] = [about(4000, 260), about(350, 90), about(120, 30)];
  const [span, spanDrift, bow] = [about(24000, 480), about(-0.09, 0.008), about(0.05, 0.008)];
  return ({ kPa, celsius }) => {
    const [load, heat] = [kPa / 400, (celsius - 25) / 50];
    const response = span * (1 + spanDrift * heat) * load * (1 - bow * load);
    return about(offset + offsetDrift * heat + offsetBend * heat ** 2 + response, NOISE_COUNTS);
  };
}

/** Rows of serial, raw counts, temperature in °C and true pressure in kPa. The same on every call. */
export function simulatedReadings(): [string, number, number, number][] {
  const normal = normals(1991);
  return spaced(1, UNITS, UNITS).flatMap((unit) => {
    const read = sensor(normal);
    return (unit < FIRST_QUICK_UNIT ? [...GRID.keys()] : QUICK_ROWS).map((row): [string, number, number, number] => {
      const sound = read(GRID[row]);
      const counts = Math.round(FAULTS[unit]?.(sound, row, normal) ?? sound);
      return [`SIM-${String(unit).padStart(3, "0")}`, counts, GRID[row].celsius, GRID[row].kPa];
    });
  });
}

export const simulatedCsv = () =>
  ["Serial,Raw (counts),Temperature (°C),Pressure (kPa)", ...simulatedReadings()].join("\n");
