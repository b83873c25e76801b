// The built-in problems. All are made from formulas.
import type { Dataset } from "mlp-retrain";
import { asRows, normals, spaced } from "../common/numbers.js";
import { simulatedReadings } from "../fleet/examples/sensors.js";
import { pointsAt } from "../idea/problem.js";

export type Problem = Dataset<number[][]> & { inputNames: string[]; targetNames: string[] };

const ONE_TO_ONE = { inputNames: ["Input x"], targetNames: ["Output y"] };

function curve(count: number, target: (x: number) => number): Problem {
  const xs = spaced(-1, 1, count);
  return { ...ONE_TO_ONE, inputs: asRows(xs), targets: asRows(xs.map(target)) };
}

export const PROBLEMS: Record<string, () => Problem> = {
  wave: () => curve(60, (x) => Math.sin(7 * x) * Math.exp(-x * x)),
  parabola: () => ({ ...ONE_TO_ONE, ...pointsAt(0) }),
  step() {
    const normal = normals(1997);
    return curve(80, (x) => Math.tanh(12 * x) + 0.08 * normal());
  },
  sensor() {
    const rows = simulatedReadings().filter(([serial], _, [[first]]) => serial === first);
    return {
      inputs: rows.map(([, counts, celsius]) => [counts, celsius]),
      targets: rows.map(([, , , kPa]) => [kPa]),
      inputNames: ["Raw (counts)", "Temperature (°C)"],
      targetNames: ["Pressure (kPa)"],
    };
  },
};
