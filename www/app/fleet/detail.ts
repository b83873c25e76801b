// In the worker: what the page draws of one unit.
import type { Intervals, Retrained, Retrainer, UnitReport } from "mlp-retrain";
import { asRows, column, measuredAt, sampled, sweep } from "../common/numbers.js";
import { namesOf, type Readings } from "./assemble.js";

export interface Unit extends Retrained {
  serial: string;
  readings: Readings;
}

export interface Detail {
  serial: string;
  report: UnitReport;
  names: { inputs: string[]; targets: string[] };
  rowCount: number;
  /** Missing for a unit whose data were refused. */
  points?: Points;
}

export interface Points extends Intervals<number[][]> {
  /** The unit's rows that the other lists hold. */
  rows: number[];
  inputs: number[][];
  /** NaN where nothing was measured. */
  measured: number[][];
  before: number[][];
  /** For a single input: both models, swept over it. */
  curve?: Intervals<number[][]> & { x: number[]; before: number[][] };
}

const MOST_DRAWN_ROWS = 2000;

export const wasRefused = (report: UnitReport) => report.rmsAfter.length === 0;

export function detailOf(retrainer: Retrainer, { serial, readings, report }: Unit): Detail {
  const outline = { serial, report, names: namesOf(retrainer.model), rowCount: readings.inputs.length };
  if (wasRefused(report)) return outline;
  const notable = [...report.outliers.slice(0, MOST_DRAWN_ROWS), ...report.worstRow];
  const rows = [...new Set([...sampled(outline.rowCount, MOST_DRAWN_ROWS), ...notable])].sort((a, b) => a - b);
  const inputs = rows.map((row) => readings.inputs[row]);
  const measured = rows.map((row) => measuredAt(readings, row));
  const at = (places: number[][]) => ({
    ...retrainer.intervals(places, { unit: readings }),
    before: retrainer.model.predict(places),
  });
  const x = inputs[0].length === 1 ? sweep(column(inputs, 0)) : undefined;
  return { ...outline, points: { rows, inputs, measured, ...at(inputs), curve: x && { x, ...at(asRows(x)) } } };
}
