// What a drawn figure tells its page: where things are.
import { type ChartLayout, type Scale, toData, toPixel } from "./generated/plot/mlp_retrain.js";

/** In the data's units, or in CSS pixels from the canvas's top left corner, as a pointer event's `offsetX` and `offsetY`. */
export interface Point {
  x: number;
  y: number;
}

/** A point of a series. `x` and `y` are its data. */
export interface NearestPoint extends Point {
  /** The series' place in the figure. */
  series: number;
  /** The point's place in the series. */
  index: number;
  /** Where it is drawn. */
  pixel: Point;
  /** How far that is from the pixel asked about, in CSS pixels. */
  distance: number;
}

/** An entry of a heat map. */
export interface Cell {
  row: number;
  column: number;
  value: number;
}

/** A figure as it was drawn. It keeps its own copy of the data. */
export interface Chart extends ChartLayout {
  /** Where data lies on the canvas. A value that its axis cannot show gives NaN. */
  toPixel(data: Point): Point;
  /** The data at a pixel, also beyond the ends of the axes. */
  toData(pixel: Point): Point;
  /** The nearest visible point, if any is `within` so many CSS pixels (default: any), of these `series` (default: all). */
  nearest(pixel: Point, options?: { within?: number; series?: number[] }): NearestPoint | undefined;
  /** The entry of the heat map under a pixel. */
  cellAt(pixel: Point): Cell | undefined;
}

/** A figure whose arrays have been replaced by their places in a list of columns. */
interface PackedFigure {
  series?: { x?: number; y?: number }[];
  heatMap?: { rows: number; columns: number; values: number };
}

const pixelOf = ({ min, max, log, start, end }: Scale, value: number) => toPixel(min, max, log, start, end, value);
const dataOf = ({ min, max, log, start, end }: Scale, pixel: number) => toData(min, max, log, start, end, pixel);
const spans = ({ start, end }: Scale, pixel: number) => Math.abs(2 * pixel - start - end) <= Math.abs(end - start) + 1;

/** @internal */
export function chartOf(layout: ChartLayout, { series = [], heatMap }: PackedFigure, columns: Float64Array[]): Chart {
  const chart: Chart = {
    ...layout,
    toPixel: ({ x, y }) => ({ x: pixelOf(layout.x, x), y: pixelOf(layout.y, y) }),
    toData: ({ x, y }) => ({ x: dataOf(layout.x, x), y: dataOf(layout.y, y) }),

    nearest(target, { within = Number.POSITIVE_INFINITY, series: chosen = [...series.keys()] } = {}) {
      let best: NearestPoint | undefined;
      for (const place of chosen) {
        const xs = columns[series[place]?.x ?? -1];
        columns[series[place]?.y ?? -1]?.forEach((y, index) => {
          const x = xs ? xs[index] : index;
          const pixel = chart.toPixel({ x, y });
          const distance = Math.hypot(pixel.x - target.x, pixel.y - target.y);
          // A tie goes to the later series, which is drawn on top.
          if (distance <= (best?.distance ?? within) && spans(layout.x, pixel.x) && spans(layout.y, pixel.y)) {
            best = { series: place, index, x, y, pixel, distance };
          }
        });
      }
      return best;
    },

    cellAt(pixel) {
      const { x, y } = chart.toData(pixel);
      const [row, column] = [Math.floor(y + 0.5), Math.floor(x + 0.5)];
      if (!heatMap || !(row >= 0 && row < heatMap.rows && column >= 0 && column < heatMap.columns)) return undefined;
      return { row, column, value: columns[heatMap.values][row * heatMap.columns + column] };
    },
  };
  return chart;
}
