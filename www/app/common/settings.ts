// A view's settings are its form's named controls. Those that differ from the markup live in the address.
// A control shadows the form's property of the same name, so none may be called "hidden", "method" or the like.
type Control = HTMLInputElement | HTMLSelectElement | RadioNodeList;

/** Browsers limit how often the address may change. */
const SAVE_DELAY_MS = 200;

/** The address, read as `#view?name=value`. */
export function address(): { view: string; query: string } {
  const [, view, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, query };
}

const isCheckbox = (control: Control): control is HTMLInputElement => "type" in control && control.type === "checkbox";

export class Settings {
  readonly #form: HTMLFormElement;
  readonly #defaults = new Map<string, string>();
  readonly #listeners: { names: string[]; listener: () => void }[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(form: HTMLFormElement) {
    this.#form = form;
    for (const { name } of form.querySelectorAll<HTMLInputElement>("[name]")) this.#defaults.set(name, this.text(name));
    this.#follow();
    addEventListener("hashchange", () => this.#follow());
    form.addEventListener("input", ({ target }) => this.#changed([(target as HTMLInputElement).name]));
  }

  get names(): string[] {
    return [...this.#defaults.keys()];
  }

  text(name: string): string {
    const control = this.#control(name);
    return isCheckbox(control) ? String(Number(control.checked)) : control.value;
  }

  /** Undefined for an empty field. */
  optionalNumber(name: string): number | undefined {
    const text = this.text(name).trim();
    return text === "" ? undefined : numberOf(text);
  }

  /** For a control that cannot hold anything else, such as a slider. */
  number(name: string): number {
    return Number(this.text(name));
  }

  set(values: Record<string, string | number>): void {
    for (const [name, value] of Object.entries(values)) this.#write(name, String(value));
    this.#changed(Object.keys(values));
  }

  /** Calls `listener` when any of these settings changes. */
  on(names: string[], listener: () => void): void {
    this.#listeners.push({ names, listener });
  }

  #control(name: string): Control {
    return this.#form.elements.namedItem(name) as Control;
  }

  #write(name: string, value: string): void {
    const control = this.#control(name);
    if (isCheckbox(control)) control.checked = value === "1";
    else if (!(control instanceof HTMLSelectElement) || [...control.options].some((known) => known.value === value)) {
      control.value = value;
    }
  }

  #changed(names: string[]): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), SAVE_DELAY_MS);
    for (const heard of this.#listeners) if (names.some((name) => heard.names.includes(name))) heard.listener();
  }

  /** A bare link to the view keeps its settings; a link with settings brings its own. */
  #follow(): void {
    const { view, query } = address();
    if (view !== this.#form.dataset.view) return;
    const given = new URLSearchParams(query);
    const wanted = [...this.#defaults].map(([name, usual]) => [name, given.get(name) ?? usual]);
    this.set(query === "" ? {} : Object.fromEntries(wanted.filter(([name, value]) => value !== this.text(name))));
  }

  #save(): void {
    if (this.#form.hidden) return;
    const changed = [...this.#defaults].filter(([name, usual]) => this.text(name) !== usual);
    const query = String(new URLSearchParams(changed.map(([name]) => [name, this.text(name)])));
    history.replaceState(null, "", `#${this.#form.dataset.view}${query && "?"}${query}`);
  }
}

export function numberOf(text: string): number {
  if (Number.isFinite(Number(text))) return Number(text);
  throw new Error(`“${text}” is not a number, such as 0.5 or 1e-3.`);
}

/** Layer sizes as typed, such as "8, 4". Undefined for an empty field. */
export function layerSizes(text: string): number[] | undefined {
  if (text.trim() === "") return undefined;
  if (/^\s*\d{1,6}([\s,-]+\d{1,6})*\s*$/.test(text)) return text.match(/\d+/g)?.map(Number);
  throw new Error(`“${text}” is not a list of hidden layer sizes, such as 12 or 8, 4.`);
}
