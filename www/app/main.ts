// Shows the view that the address names. A view's code loads when it is first shown.
import { find, showError } from "./common/dom.js";
import { address } from "./common/settings.js";

const VIEWS: Record<string, () => Promise<{ start(form: HTMLFormElement): unknown }>> = {
  idea: () => import("./idea/view.js"),
  fleet: () => import("./fleet/view.js"),
  race: () => import("./race/view.js"),
};
const started = new Set<string>();

async function show(): Promise<void> {
  const name = Object.hasOwn(VIEWS, address().view) ? address().view : "idea";
  const form = find<HTMLFormElement>(document, `form[data-view=${name}]`);
  if (!form.hidden) return;
  for (const other of document.forms) other.hidden = other !== form;
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `mlp-retrain: ${link.textContent}`;
  }
  if (started.size > 0) scrollTo({ top: 0, behavior: "instant" });
  if (started.has(name)) return;
  started.add(name);
  try {
    await (await VIEWS[name]()).start(form);
    form.inert = false;
  } catch (error) {
    showError(find(document, "#page-error"), new Error(`This view could not start: ${(error as Error).message}`));
  }
}

addEventListener("submit", (event) => event.preventDefault());
// A file dropped beside its target would otherwise replace the page, and the work on it.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
addEventListener("hashchange", show);
show();
