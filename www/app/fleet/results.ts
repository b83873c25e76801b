// Everything shown of a calibrated fleet.
import type { Tolerance } from "mlp-retrain";
import { download, h, offer, partsOf } from "../common/dom.js";
import { brief, whole } from "../common/format.js";
import type { Settings } from "../common/settings.js";
import { Task } from "../common/task.js";
import type { Bench, Calibrated, Verdicts } from "./bench.js";
import { createOverview } from "./overview.js";
import { Plan } from "./plan.js";
import { describeTolerance, toleranceNames, toleranceOf } from "./tolerance.js";
import { UnitPanel } from "./unit-panel.js";
import { UnitTable } from "./unit-table.js";

const TYPING_PAUSE_MS = 250;

export function createResults(root: HTMLElement, bench: Bench, settings: Settings) {
  const part = partsOf(root);
  const targetMenu = part<HTMLSelectElement>("fleet-target");
  const [table, panel] = [new UnitTable(part("units"), choose), new UnitPanel(part("unit"), bench)];
  const [drawOverview, plan] = [createOverview(part("overview"), choose), new Plan(part("plan"), bench, settings)];
  const tasks = {
    judge: new Task(part("judging"), () => bench.call("stop", "judge")),
    pack: new Task(part("packing"), () => bench.call("stop", "pack")),
  };
  let fleet: Calibrated;
  let chosen = 0;
  let typing: ReturnType<typeof setTimeout> | undefined;

  function choose(at: number, target?: number): void {
    chosen = at;
    table.mark(at);
    panel.show(at, target);
  }

  function draw(): void {
    const [{ summary, units, names }, target] = [fleet, targetMenu.selectedIndex];
    const figures = {
      // Rounded down, so that 100% means every unit.
      yield: `${(Math.floor((1000 * summary.ok) / summary.units) / 10).toFixed(1)}%`,
      ok: whole(summary.ok),
      suspect: whole(summary.suspect),
      failed: whole(summary.failed),
      before: brief(summary.medianRmsBefore[target]),
      after: brief(summary.medianExpectedRms[target]),
    };
    for (const [name, text] of Object.entries(figures)) part(name).textContent = text;
    part("warnings").replaceChildren(...summary.warnings.map((warning) => h("p", { className: "warning" }, warning)));
    table.show(units, target);
    drawOverview(fleet, target, names.targets[target]);
    plan.draw(target);
  }

  function accept(verdicts: Verdicts, tolerance: Tolerance): void {
    fleet = { ...fleet, ...verdicts };
    const limit = describeTolerance(tolerance);
    part("judged").textContent = limit
      ? `The verdicts are for ${limit}.`
      : "Set a limit to see how many units meet it.";
    draw();
  }

  function judge(): void {
    if (root.hidden) return;
    tasks.judge.run("Judging", async () => {
      const tolerance = toleranceOf(settings, "");
      accept(await bench.call("judge", tolerance), tolerance);
      choose(chosen);
      plan.advise(tolerance);
      return undefined;
    });
  }

  settings.on(toleranceNames(""), () => {
    clearTimeout(typing);
    typing = setTimeout(judge, TYPING_PAUSE_MS);
  });
  targetMenu.onchange = () => {
    draw();
    choose(chosen, targetMenu.selectedIndex);
  };

  const files = {
    report: () => bench.call("reportFile"),
    plan: () => bench.call("planFile", plan.count),
    retrainer: () => bench.call("retrainerFile"),
    models: () => bench.call("zipFile", "json"),
    firmware: () => bench.call("zipFile", "bin"),
    onnx: () => bench.call("zipFile", "onnx"),
  };
  for (const [name, make] of Object.entries(files)) {
    part(`save-${name}`).onclick = () => tasks.pack.run("Packing", async () => void download(await make()));
  }

  return {
    tasks,

    hide(): void {
      root.hidden = true;
      for (const task of Object.values(tasks)) task.clear();
    },

    /** The job runs with no tolerance, so that a mistyped one shows beside its field and costs no training. */
    show(calibrated: Calibrated, label: string): void {
      fleet = calibrated;
      root.hidden = false;
      root.scrollIntoView({ block: "start" });
      part("provenance").textContent = label;
      offer(targetMenu, fleet.names.targets);
      plan.clear();
      accept(fleet, {});
      choose(table.first, targetMenu.selectedIndex);
      plan.load(fleet);
      plan.advise({});
      if (settings.text("limit").trim() !== "") judge();
    },
  };
}
