// The entry for charts. It has a wasm module of its own, so that the main entry carries no drawing code.
import { fromBase64 } from "./base64.js";
import { fault } from "./errors.js";
import wasm from "./generated/plot/base64.js";
import { type Color, cssColor, draw, type Figure, initSync, type Theme } from "./generated/plot/mlp_retrain.js";
import { type Chart, chartOf } from "./plot-chart.js";

export type {
  Axis,
  ChartLayout,
  Color,
  Figure,
  HeatMap,
  Marker,
  Rule,
  Scale,
  ScaleKind,
  Series,
  SeriesKind,
  Theme,
  Tick,
} from "./generated/plot/mlp_retrain.js";
export type { Cell, Chart, NearestPoint, Point } from "./plot-chart.js";

const DATA_FIELDS = ["x", "y", "low", "high", "values"];

initSync({ module: fromBase64(wasm) });

/**
 * Clears the canvas and draws a figure on it, sharp at the screen's density. Size the canvas with CSS, and call this
 * again whenever the data, the size or the theme changes. Nothing needs freeing.
 */
export function drawFigure(canvas: HTMLCanvasElement, figure: Figure): Chart {
  if (canvas?.nodeName?.toLowerCase() !== "canvas")
    throw fault("invalid-option", "drawFigure needs a <canvas> element");
  const allSeries = new Set<unknown>(Array.isArray(figure?.series) ? figure.series : []);
  // Arrays cross beside the JSON, which holds their places in this list.
  const columns: Float64Array[] = [];
  const json = JSON.stringify(figure ?? null, function (this: unknown, name, value: unknown) {
    const holdsData = this === figure?.heatMap || allSeries.has(this);
    if (!holdsData || !DATA_FIELDS.includes(name) || value === undefined || value === null) return value;
    return columns.push(toNumbers(value, name)) - 1;
  });
  return chartOf(JSON.parse(draw(canvas, json, columns, fitBitmap(canvas))), JSON.parse(json), columns);
}

/** A figure's colour as "#rrggbb", to match HTML to a chart. */
export function colorOf(color: Color, theme?: Theme): string {
  return cssColor(JSON.stringify([color, theme]));
}

/** A copy, in which anything but a number is a gap; a cast alone would draw null as zero. */
function toNumbers(values: NonNullable<unknown>, name: string): Float64Array {
  if (typeof values !== "object" || !("length" in values))
    throw fault("invalid-data", `${name} must be an array of numbers`);
  if (values instanceof Float64Array) return values.slice();
  const numbers = new Float64Array(values.length as number);
  for (let i = 0; i < numbers.length; i++) {
    const value = (values as ArrayLike<unknown>)[i];
    numbers[i] = typeof value === "number" ? value : Number.NaN;
  }
  return numbers;
}

/** Gives the canvas one pixel for each of the screen's, and returns how many that is to a CSS pixel. */
function fitBitmap(canvas: HTMLCanvasElement): number {
  const { clientWidth, clientHeight } = canvas;
  // Hidden or outside the document, a canvas has only the size of its bitmap.
  if (clientWidth === 0 || clientHeight === 0) return 1;
  const box = canvas.getBoundingClientRect();
  // The box has the fractions of a pixel that the client size rounds off, but also any border or transform.
  const exact = (client: number, outer: number) => (Math.abs(outer - client) < 1 ? outer : client);
  const width = Math.round(exact(clientWidth, box.width) * devicePixelRatio);
  const height = Math.round(exact(clientHeight, box.height) * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
    // Where CSS gives no size the element follows its bitmap, and would grow with every call.
    if (Math.abs(canvas.clientWidth - clientWidth) > 1) canvas.style.width = `${clientWidth}px`;
    if (Math.abs(canvas.clientHeight - clientHeight) > 1) canvas.style.height = `${clientHeight}px`;
  }
  return devicePixelRatio;
}
