// A test station: open a saved retrainer, and calibrate one new unit from pasted readings.
import { filePicker, partsOf } from "../common/dom.js";
import { counted } from "../common/format.js";
import type { Settings } from "../common/settings.js";
import { Task } from "../common/task.js";
import { createBench } from "./bench.js";
import { toleranceOf } from "./tolerance.js";
import { UnitPanel } from "./unit-panel.js";

export const STATION = "station-";

/** Returns the function that opens a saved retrainer. */
export function createStation(section: HTMLElement, settings: Settings): (saved: Blob | Promise<Blob>) => void {
  const [part, bench] = [partsOf(section), createBench()];
  const panel = new UnitPanel(part("new-unit"), bench);
  const readings = part<HTMLTextAreaElement>("readings");
  let retrainer: Blob;
  let isOpen = false;

  function stop(): void {
    bench.end();
    isOpen = false;
  }

  const [opening, running] = [new Task(part("opening"), stop), new Task(part("running"), stop)];

  function open(saved: Blob | Promise<Blob>): void {
    part("bench").hidden = part("new-unit").hidden = true;
    running.clear();
    opening.run("Opening", async () => {
      retrainer = await saved;
      const { names, hash, info } = await bench.call("open", retrainer);
      isOpen = true;
      readings.placeholder = [...names.inputs, ...names.targets].join(", ");
      part("columns").textContent = readings.placeholder;
      part("bench").hidden = false;
      return `Retrainer ${hash}, from ${counted(info.rows, "row")} and ${counted(info.pilots, "pilot unit")}.`;
    });
  }

  part("open").prepend(...filePicker("Open a saved retrainer", {}, ([file]) => open(file)));
  part("run-one").onclick = () =>
    running.run("Calibrating", async () => {
      part("new-unit").hidden = true;
      if (!isOpen) await bench.call("open", retrainer);
      isOpen = true;
      const serial = part<HTMLInputElement>("new-serial").value.trim() || "New unit";
      await bench.call("calibrateOne", serial, readings.value, toleranceOf(settings, STATION));
      await panel.show(0);
      return undefined;
    });
  return open;
}
