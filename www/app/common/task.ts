// The face of a long job: its progress, a Stop button, and its error beside it.
import { button, h, showError, wasStopped } from "./dom.js";
import type { Progress } from "./serve.js";

export class Task {
  readonly #bar = h("progress", { ariaLabel: "Progress", hidden: true });
  readonly #label = h("span", { role: "status" });
  readonly #error = h("p", { className: "error", role: "alert" });
  readonly #stop: HTMLButtonElement;
  readonly #place: HTMLElement;
  #latest = 0;

  constructor(place: HTMLElement, stop: () => unknown) {
    this.#place = place;
    this.#stop = Object.assign(button("Stop", stop), { hidden: true });
    place.append(this.#stop, this.#bar, this.#label);
    place.after(this.#error);
  }

  /** Runs `job`, and shows the words it returns. Only the job started last has a say. */
  async run(label: string, job: () => Promise<string | undefined>): Promise<void> {
    this.clear();
    const mine = this.#latest;
    this.#setBusy(true);
    this.report({ label });
    let [words, failure]: [string | undefined, unknown] = [undefined, undefined];
    try {
      words = await job();
    } catch (error) {
      [words, failure] = [wasStopped(error) ? "Stopped." : "", error];
    }
    if (mine !== this.#latest) return;
    this.#setBusy(false);
    this.#label.textContent = words ?? "";
    showError(this.#error, failure);
  }

  report({ label, share }: Progress): void {
    if (this.#bar.hidden) return;
    if (this.#label.textContent !== label) this.#label.textContent = label;
    if (share === undefined) this.#bar.removeAttribute("value");
    else this.#bar.value = share;
  }

  clear(): void {
    this.#latest++;
    this.#setBusy(false);
    this.#label.textContent = "";
    showError(this.#error);
  }

  #setBusy(isBusy: boolean): void {
    this.#bar.hidden = this.#stop.hidden = !isBusy;
    this.#place.classList.toggle("busy", isBusy);
  }
}
