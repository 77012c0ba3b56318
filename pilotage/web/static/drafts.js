// What the person has typed or chosen and not yet sent. The browser keeps it over a reload, Back and Escape.

const PREFIX = "draft ";
const KEPT_MS = 30 * 24 * 3600 * 1000;

// Drafts that did not fit into the browser's storage. They last for as long as the page does.
const unstored = new Map();

const stored = (key) => JSON.parse(localStorage.getItem(PREFIX + key));

/** The keys of the drafts that begin so. */
export function draftKeys(start) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const all = new Set([...keys.map((key) => key.slice(PREFIX.length)), ...unstored.keys()]);
  return [...all].filter((key) => key.startsWith(start));
}

/** Named values, about the subject that `key` stands for. */
export class Draft {
  constructor(key) {
    this.key = key;
  }

  get values() {
    return unstored.get(this.key) ?? stored(this.key)?.values ?? {};
  }

  get isEmpty() {
    return Object.keys(this.values).length === 0;
  }

  /** `undefined` forgets the value. */
  set(name, value) {
    const values = { ...this.values, [name]: value };
    if (value === undefined) delete values[name];
    this.clear();
    if (Object.keys(values).length === 0) return;
    try {
      localStorage.setItem(PREFIX + this.key, JSON.stringify({ time: Date.now(), values }));
    } catch {
      unstored.set(this.key, values);
    }
  }

  clear() {
    unstored.delete(this.key);
    localStorage.removeItem(PREFIX + this.key);
  }

  /** Gives a field what it last held, and notes each edit from now on. */
  keep(name, control) {
    const property = ["checkbox", "radio"].includes(control.type) ? "checked" : "value";
    const unedited = control[property];
    if (control.type === "radio")
      control.checked = (this.values[name] ?? (unedited && control.value)) === control.value;
    else control[property] = this.values[name] ?? unedited;
    control.addEventListener("input", () => {
      const value = control.type === "radio" ? control.value : control[property];
      this.set(name, control[property] === unedited ? undefined : value);
    });
    return control;
  }
}

for (const key of draftKeys("")) if (Date.now() - stored(key).time > KEPT_MS) new Draft(key).clear();

addEventListener("beforeunload", (event) => unstored.size > 0 && event.preventDefault());
