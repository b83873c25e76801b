// One unit: its verdict and the reasons, its fit and its residuals.
import type { Route } from "mlp-retrain";
import type { Series } from "mlp-retrain/plot";
import { download, h, offer, partsOf } from "../common/dom.js";
import { showError } from "../common/errors.js";
import { brief, counted, whole } from "../common/format.js";
import { column, sweep } from "../common/numbers.js";
import { COLOR, Plot } from "../common/plot.js";
import type { Settings } from "../common/settings.js";
import { blobFormOf, specificationOf, verdictBadge } from "../units/fields.js";
import type { Format } from "../units/files.js";
import type { Bench } from "./bench.js";
import type { Detail, Points } from "./detail.js";

const ROUTES: Record<Route, string> = {
  unchanged: "The reference model was kept",
  "one-step": "Retrained in one step",
  "repeated-steps": "Retrained in a few steps",
  refit: "Retrained by a refit",
  "trained-on": "Trained on from the refit",
  "trained-afresh": "Trained afresh",
};
/** Past this many rows, markers shrink and error bars fade so that the cloud keeps its shape. */
const CROWD = 150;

type Request = { at: number; target: number; insist: boolean };

export class UnitPanel {
  readonly #card: HTMLElement;
  readonly #bench: Bench;
  readonly #settings: Settings;
  readonly #part: ReturnType<typeof partsOf>;
  readonly #plots: Plot[];
  #shown: { at: number; detail: Detail } | undefined;
  #wanted: Request | undefined;

  constructor(card: HTMLElement, bench: Bench, settings: Settings) {
    [this.#card, this.#bench, this.#settings, this.#part] = [card, bench, settings, partsOf(card)];
    this.#plots = [new Plot(this.#part("fit")), new Plot(this.#part("residuals"))];
    this.#part("axes").onchange = () => this.#draw();
    for (const link of card.querySelectorAll<HTMLButtonElement>("[data-format]")) {
      link.onclick = () =>
        this.#attempt(async () => {
          const [at, format] = [this.#shown?.at ?? 0, link.dataset.format as Format];
          download(await bench.call("unitFile", specificationOf(settings), at, format, blobFormOf(settings)));
        });
    }
  }

  /**
   * It opens on the target that is at fault, if there is one and the caller does not insist. A large unit's error bars
   * take a while, so of the units asked for meanwhile, only the last is fetched.
   */
  async show(at: number, target: number, { insist = false } = {}): Promise<void> {
    this.#wanted = { at, target, insist };
    if (this.#card.ariaBusy) return;
    this.#card.ariaBusy = "true";
    for (let request: Request | undefined; request !== this.#wanted;) {
      request = this.#wanted;
      await this.#load(request);
    }
    this.#card.ariaBusy = null;
  }

  #load({ at, target, insist }: Request): Promise<void> {
    return this.#attempt(async () => {
      const detail = await this.#bench.call("detail", specificationOf(this.#settings), at);
      const { serial, report, names, points, rowCount } = detail;
      this.#shown = { at, detail };
      this.#part("serial").replaceChildren(h("span", {}, serial), " ", verdictBadge(report));
      this.#part("reasons").replaceChildren(...report.reasons.map((reason) => h("li", {}, reason)));
      this.#part("reasons").className = `reasons ${report.status}`;
      const thinned = points && points.rows.length < rowCount ? ` ${whole(points.rows.length)} of them are drawn.` : "";
      this.#part("route").textContent = points
        ? `${ROUTES[report.route]}, from ${counted(report.rowsUsed, "row")}.${thinned}`
        : "";
      // No one of several inputs orders the points, so the measured value comes first.
      offer(this.#part("input"), names.inputs.length > 1 ? ["Measured value", ...names.inputs] : names.inputs);
      offer(this.#part("target"), names.targets);
      const atFault = report.findings.find((finding) => finding.target !== undefined)?.target;
      this.#part<HTMLSelectElement>("target").selectedIndex = insist ? target : (atFault ?? target);
      this.#part("unit-files").hidden = !detail.getsFiles;
      this.#part("drawn").hidden = points === undefined;
      this.#draw();
    });
  }

  async #attempt(job: () => Promise<void>): Promise<void> {
    showError(this.#part("unit-error"));
    await job().catch((error) => showError(this.#part("unit-error"), error));
  }

  #draw(): void {
    const { serial, report, names, points } = this.#shown?.detail ?? {};
    if (!report || !names || !points) return;
    const [choice, target] = ["input", "target"].map((name) => this.#part<HTMLSelectElement>(name).selectedIndex);
    const input = names.inputs.length === 1 ? 0 : choice > 0 ? choice - 1 : undefined;
    const name = names.targets[target];
    const x = { title: input === undefined ? `Measured ${name}` : names.inputs[input] };
    const { fit, residuals } = seriesOf(points, report.outliers, input, target);
    const [before, after, expected, worst] = [
      report.rmsBefore,
      report.rmsAfter,
      report.expectedRms,
      report.worstError,
    ].map((errors) => brief(errors[target]));
    for (const [key, text] of Object.entries({ before, after, expected, worst }))
      this.#part(`unit-${key}`).textContent = text;
    this.#plots[0].show(
      { x, y: { title: name }, series: fit },
      `${name} against ${x.title} for unit ${serial}. The rms error is ${before} before and ${after} after.`,
    );
    this.#plots[1].show(
      { x, y: { title: `Residual of ${name}` }, series: residuals, rules: [{ y: 0, color: "muted" }] },
      `Residuals of unit ${serial}. The worst is ${worst}, with ${counted(report.outliers.length, "bad reading")} left out.`,
    );
    [fit, residuals].forEach((series, at) => {
      this.#plots[at].nameOf = (place) => {
        const { label = "", kind } = series[place.series];
        return kind === "points" ? `${label}, row ${points.rows[place.index]}` : label;
      };
    });
  }
}

function seriesOf(
  points: Points,
  outliers: number[],
  input: number | undefined,
  target: number,
): Record<"fit" | "residuals", Series[]> {
  const { rows, curve } = points;
  const of = (values: number[][]) => column(values, target);
  const [measured, predicted, lower, upper] = [points.measured, points.predicted, points.lower, points.upper].map(of);
  const bad = new Set(outliers);
  const only = (isBad: boolean, values: number[]) =>
    values.map((value, at) => (bad.has(rows[at]) === isBad ? value : Number.NaN));
  const isCrowded = rows.length > CROWD;
  const dots = {
    kind: "points",
    x: input === undefined ? measured : column(points.inputs, input),
    size: isCrowded ? 3 : 6,
  } as const;
  const crosses = (values: number[]): Series[] =>
    bad.size === 0
      ? []
      : [{ ...dots, label: "Bad reading", y: only(true, values), color: COLOR.fault, marker: "cross", size: 12 }];
  const [reference, calibrated] = [
    { label: "Reference model", color: COLOR.before },
    { label: "Calibrated", color: COLOR.after },
  ];
  const models: Series[] = curve
    ? [
        { ...reference, x: curve.x, y: of(curve.before), dashed: true },
        { ...calibrated, x: curve.x, y: of(curve.predicted), low: of(curve.lower), high: of(curve.upper) },
      ]
    : [
        { ...dots, ...reference, y: of(points.before), marker: "plus" },
        { ...dots, ...calibrated, y: predicted },
      ];
  const off = (from: number[]) => measured.map((value, at) => value - from[at]);
  const [y, low, high] = [predicted, upper, lower].map((from) => only(false, off(from)));
  const rings: Series = {
    ...dots,
    label: "Measured",
    y: only(false, measured),
    color: COLOR.data,
    marker: "ring",
    size: dots.size * 1.7,
  };
  const span = sweep(measured.filter(Number.isFinite));
  const diagonal: Series = { label: "Perfect fit", x: span, y: span, color: COLOR.data, width: 1 };
  const readings = isCrowded ? { ...rings, opacity: 0.35 } : rings;
  return {
    fit:
      input === undefined ? [diagonal, ...models, ...crosses(predicted)] : [readings, ...models, ...crosses(measured)],
    residuals: [
      {
        ...dots,
        label: "Measured − calibrated, 95% bars",
        y,
        low,
        high,
        color: COLOR.after,
        opacity: isCrowded ? 0.3 : 1,
      },
      ...crosses(off(predicted)),
    ],
  };
}
