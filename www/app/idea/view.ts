// The idea: the paper's problem, live. Training runs in a worker; a step is so quick that it runs between frames.
import { Model } from "mlp-retrain/slim";
import { partsOf, showError } from "../common/dom.js";
import { brief } from "../common/format.js";
import { loadLibrary } from "../common/library.js";
import { Plot } from "../common/plot.js";
import { Settings } from "../common/settings.js";
import { figure1, figure2, figure3, figure4, fit, misses } from "./figures.js";
import { createHandles } from "./handles.js";
import { Curvature } from "./hessian.js";
import { movedPoints, withMove } from "./moves.js";
import { errorOf, XS } from "./problem.js";
import { Reference, type Scene, type Step } from "./scene.js";
import { createTimings, createWorker } from "./timings.js";

export async function start(form: HTMLFormElement): Promise<void> {
  const [part, settings, trainer] = [partsOf(form), new Settings(form), createWorker()];
  const plot = (name: string) => new Plot(part(name));
  const figures = Object.entries({ fit, misses, figure1, figure2, figure3, figure4 }).map(([name, describe]) => ({
    plot: plot(name),
    describe,
  }));
  const [heatMap, spectrum, cutoffErrors] = ["heat-map", "spectrum", "cutoff-errors"].map(plot);
  const measure = createTimings(part("timings"));
  const seed = () => Math.abs(Math.trunc(settings.number("seed"))) % 1e9 || 0;
  const write = (name: string, text: string) => part(name).replaceChildren(text);
  let reference: Reference;
  let curvature: Curvature;
  let scene: Scene;

  async function train(): Promise<void> {
    const [{ saved, iterations }] = await Promise.all([trainer.call("train", seed()), loadLibrary()]);
    curvature?.dispose();
    reference = new Reference(Model.fromJSON(saved), iterations);
    curvature = new Curvature(reference);
    heatMap.show(...curvature.heatMap());
    write("trained-error", brief(errorOf(reference.model, reference.points), 2));
    write("own-cutoff", brief(reference.retrainers.paper.info.cutoff, 2));
    retrain();
    measure(reference.model);
  }

  function retrain(): void {
    const [lambda, step] = [settings.number("lambda"), settings.text("step") as Step];
    const points = movedPoints(lambda, settings.text("moves"));
    scene = { reference, lambda, step, points, ...reference.retrain(points, step) };
    for (const { plot, describe } of figures) plot.show(...describe(scene));
    const [before, after] = [reference.model, scene.model].map((model) => errorOf(model, points));
    write("lambda", lambda.toFixed(2).replace("-", "−"));
    write("before", brief(before, 2));
    write("after", brief(after, 2));
    write("gain", brief(before / after, 2));
    part<HTMLButtonElement>("reset").disabled = settings.text("moves") === "";
    cut();
  }

  function cut(): void {
    const power = settings.number("cutoff");
    const { kept, negative, all } = curvature.kept(power);
    spectrum.show(...curvature.spectrum(power));
    cutoffErrors.show(...curvature.errors(scene, power));
    write("cutoff", brief(10 ** power, 1));
    part("cutoff-slider").ariaValueText = (10 ** power).toExponential(0);
    write("kept", `${kept} of ${all}`);
    write("negative", String(negative));
    write("cutoff-error", brief(curvature.errorAt(scene, power), 2));
  }

  const placeHandles = createHandles(part("fit"), XS.length, (index, to) =>
    settings.set({ moves: withMove(settings.text("moves"), scene.lambda, index, to) }),
  );
  figures[0].plot.onDraw = (chart) => {
    const { inputs, targets } = scene.points;
    placeHandles(
      chart,
      inputs.map(([x], at) => ({ x, y: targets[at][0] })),
    );
  };

  await train();
  settings.on(["lambda", "moves", "step"], retrain);
  settings.on(["cutoff"], cut);
  settings.on(["seed"], () => train().catch((error) => showError(part("seed-error"), error)));
  part("reset").onclick = () => settings.set({ moves: "" });
  part("reseed").onclick = () => settings.set({ seed: seed() + 1 });
}
