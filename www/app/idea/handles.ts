// Buttons laid over the data points, to drag them or move them with the arrow keys.
import type { Chart, Point } from "mlp-retrain/plot";
import { h } from "../common/dom.js";
import { plain } from "../common/format.js";
import { arrowOf } from "../common/plot.js";

const KEY_STEP = 0.005;

/** Returns the function that lays the handles over a chart's points. */
export function createHandles(frame: HTMLElement, count: number, onMove: (index: number, to: Point) => void) {
  let shown: { chart: Chart; points: Point[] };

  const handles = Array.from({ length: count }, (_, index) => {
    const handle = h("button", { type: "button", className: "handle", hidden: true });
    let grip: Point;
    handle.onpointerdown = ({ pointerId, clientX, clientY }) => {
      const { x, y } = shown.chart.toPixel(shown.points[index]);
      grip = { x: x - clientX, y: y - clientY };
      handle.setPointerCapture(pointerId);
    };
    handle.onpointermove = ({ pointerId, clientX, clientY }) => {
      if (!handle.hasPointerCapture(pointerId)) return;
      onMove(index, shown.chart.toData({ x: grip.x + clientX, y: grip.y + clientY }));
    };
    handle.onkeydown = (event) => {
      const [arrow, point] = [arrowOf(event), shown.points[index]];
      if (arrow === undefined) return;
      // Keys can come faster than frames.
      shown.points[index] = { x: point.x + KEY_STEP * arrow.x, y: point.y + KEY_STEP * arrow.y };
      onMove(index, shown.points[index]);
    };
    return handle;
  });
  frame.append(...handles);

  return (chart: Chart, points: Point[]) => {
    shown = { chart, points };
    points.forEach((point, index) => {
      const { x, y } = chart.toPixel(point);
      const ariaLabel = `Point ${index} at x = ${plain(point.x)}, t = ${plain(point.y)}. The arrow keys move it.`;
      Object.assign(handles[index], { ariaLabel, hidden: false }).style.translate = `${x}px ${y}px`;
    });
  };
}
