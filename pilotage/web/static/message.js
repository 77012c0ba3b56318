// The box in which a message is written, with its images and the slash commands that fit what is typed.

import { get, post } from "./api.js";
import { attachments } from "./attachments.js";
import { button, fill, h, notify, tick } from "./dom.js";
import { Draft } from "./drafts.js";

/**
 * `draft` keeps it until it is sent. `shortcuts` are commands that work a control of the page: by name, what each
 * does and its action. With `explores`, "Plan first" is ticked from the start.
 */
export function messageBox(label, draft, { shortcuts = {}, explores = false } = {}) {
  const text = draft.keep("text", h("textarea", { rows: 3, "aria-label": label, oninput: suggest, onkeydown }));
  const images = attachments(text, new Draft(`${draft.key} images`));
  const [planFirst, planning] = tick("Plan first");
  const hits = h("div.hits.commands", { "aria-live": "polite" });
  let listing = null;
  planFirst.checked = explores;
  draft.keep("plan first", planFirst);

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) text.form.requestSubmit();
  }

  function write(value) {
    text.value = value;
    text.dispatchEvent(new Event("input"));
  }

  function hit({ name, usage, about }) {
    const words = [h("code", `/${name} `, h("span.quiet", usage)), h("span.quiet", about)];
    const pick = () => (shortcuts[name] ? runShortcut(name) : (write(`/${name} `), text.focus()));
    return button(words, pick, "hit", { "aria-label": `/${name}` });
  }

  async function suggest() {
    const begun = () => text.value.match(/^\/(\S*)$/)?.[1];
    if (begun() === undefined) listing = null;
    else listing ??= get("view/slash-commands").catch((error) => (notify(error), []));
    const own = Object.entries(shortcuts).map(([name, [about]]) => ({ name, about }));
    const others = ((await listing) ?? []).filter(({ name }) => !Object.hasOwn(shortcuts, name));
    const fitting = [...others, ...own].filter(({ name }) => begun() !== undefined && name.startsWith(begun()));
    fill(hits, fitting.map(hit));
  }

  function runShortcut(name) {
    write("");
    return shortcuts[name][1]();
  }

  /** Goes to the run that it begins. */
  async function send(fields) {
    const name = text.value.trim().match(/^\/(\w+)$/)?.[1];
    if (Object.hasOwn(shortcuts, name)) return runShortcut(name);
    const message = { text: text.value, explores: planFirst.checked, images: await images.fields(), ...fields };
    const { run } = await post(message, "view/messages");
    draft.clear();
    images.clear();
    location.hash = `#/runs/${run}`;
    return run;
  }

  return { text, extras: h("div.stack.extras", hits, images.element, h("div.line", images.button, planning)), send };
}
