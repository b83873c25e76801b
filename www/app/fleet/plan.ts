// How few points a new unit needs, and which.
import type { PlanStep, Tolerance } from "mlp-retrain";
import { find, headerRow, partsOf, row, showError } from "../common/dom.js";
import { brief, counted, plain } from "../common/format.js";
import { COLOR, Plot } from "../common/plot.js";
import type { Settings } from "../common/settings.js";
import type { Bench, Calibrated } from "./bench.js";
import { describeTolerance } from "./tolerance.js";

const MOST_POINTS = 64;

export class Plan {
  readonly #card: HTMLElement;
  readonly #part: ReturnType<typeof partsOf>;
  readonly #bench: Bench;
  readonly #settings: Settings;
  readonly #plot: Plot;
  #steps: PlanStep[] = [];
  #names: Calibrated["names"] = { inputs: [], targets: [] };
  #target = 0;

  constructor(card: HTMLElement, bench: Bench, settings: Settings) {
    [this.#card, this.#part, this.#bench, this.#settings] = [card, partsOf(card), bench, settings];
    this.#plot = new Plot(this.#part("curve"));
    this.#plot.onPick = ({ series, index }) => series === 0 && settings.set({ points: index + 1 });
    settings.on(["points"], () => this.draw(this.#target));
  }

  /** The number of points chosen. */
  get count(): number {
    return Math.min(this.#settings.number("points"), this.#steps.length);
  }

  clear(): void {
    this.#steps = [];
    this.#plot.show({}, "The plan is being worked out.");
    find(this.#card, "tbody").replaceChildren();
    showError(this.#part("plan-error"));
  }

  async load({ names }: Calibrated): Promise<void> {
    const slider = this.#part<HTMLInputElement>("slider");
    this.#names = names;
    try {
      this.#steps = await this.#bench.call("planCurve", MOST_POINTS);
      slider.max = String(this.#steps.length);
      this.draw(this.#target);
    } catch (error) {
      showError(this.#part("plan-error"), error);
    }
  }

  async advise(tolerance: Tolerance): Promise<void> {
    const advice = this.#part("advice");
    advice.textContent = "Set a tolerance above to see how few points meet it.";
    const limit = describeTolerance(tolerance);
    if (limit === undefined) return;
    advice.textContent = "Looking for the shortest plan…";
    try {
      const fewest = await this.#bench.call("fewestPoints", tolerance);
      const needs = fewest === undefined ? "No plan is sure to bring" : `A plan of ${counted(fewest, "point")} brings`;
      advice.textContent = `${needs} a usual unit to ${limit}, guard band included.`;
    } catch (error) {
      showError(this.#part("plan-error"), error);
    }
  }

  draw(target: number): void {
    this.#target = target;
    if (this.#steps.length === 0) return;
    const { count } = this;
    const [name, y] = [this.#names.targets[target], this.#steps.map((step) => step.expectedRms[target])];
    this.#part("count").textContent = String(count);
    this.#plot.show(
      {
        x: { title: "Points measured", integer: true },
        y: { title: `Expected rms of ${name}`, scale: "log" },
        series: [
          { label: "Following the plan", x: y.map((_, at) => at + 1), y, color: COLOR.after, width: 2.5 },
          { kind: "points", label: "Your choice", x: [count], y: [y[count - 1]], color: COLOR.data, size: 10 },
        ],
      },
      `The expected rms error of ${name} is ${brief(y[count - 1])} with ${counted(count, "point")}, and ${brief(y.at(-1))} with ${y.length}.`,
    );
    const rows = this.#steps
      .slice(0, count)
      .map((step, at) =>
        row(String(at + 1), String(step.row), ...step.inputs.map(plain), plain(step.targets[target]), brief(y[at])),
      );
    find(this.#card, "thead").replaceChildren(headerRow("Point", "Row", ...this.#names.inputs, name, "Expected"));
    find(this.#card, "tbody").replaceChildren(...rows);
  }
}
