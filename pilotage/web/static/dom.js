// Making elements. Every string becomes a text node, so nothing foreign is ever markup.

import { Draft } from "./drafts.js";

// These could hide or reorder what is being approved. Prose keeps the joiners that some scripts and emoji need.
const HIDDEN_IN_PROSE = /((?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}])/u;
const HIDDEN_IN_CODE = /((?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

function revealed(text, hidden) {
  return text.split(hidden).map((part, at) => {
    if (at % 2 === 0) return document.createTextNode(part);
    return h("span.unseen", `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
  });
}

export const exact = (text) => revealed(text, HIDDEN_IN_CODE);

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .flatMap((child) =>
      child instanceof Node ? child : revealed(`${child}`.replaceAll("\r\n", "\n"), HIDDEN_IN_PROSE),
    );
}

export function fill(element, ...children) {
  const made = document.createDocumentFragment();
  for (const node of nodes(children)) made.append(node);
  element.replaceChildren(made);
  return element;
}

/** h("tag.class", {attributes and on… handlers}?, ...children) */
export function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ").trim();
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "value") element.value = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return children.length ? fill(element, children) : element;
}

const keys = new WeakMap();
const nameOf = (element) => element.dataset.name ?? element.getAttribute("aria-label") ?? element.textContent;

/** Fills an element anew only if `data` differs, and keeps the focus on the control of the same name. */
export function update(element, data, build) {
  const key = JSON.stringify(data);
  if (keys.get(element) === key) return;
  keys.set(element, key);
  keepingFocus(element, () => fill(element, build()));
}

export function keepingFocus(element, change) {
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  change();
  if (!focused || element.contains(document.activeElement)) return;
  const controls = [...element.querySelectorAll("a, button, input, summary")];
  controls.find((control) => nameOf(control) === focused)?.focus({ preventScroll: true });
}

const dialogs = new Map();
let [notice, situation] = [null, ""];

/** Shows an error until it no longer holds. One that `isNews` tells what has happened, and stays. */
export function notify(error) {
  notice = error;
  const dismiss = h("button.plain", { onclick: () => notify(null) }, "Dismiss");
  fill(document.getElementById("notice"), error && [h("p", error.message), dismiss]);
}

/** A page tells how things stand. Errors about how they stood go, and so do dialogs whose subject is gone. */
export function recheck(...facts) {
  if (situation !== JSON.stringify(facts) && !notice?.isNews) notify(null);
  situation = JSON.stringify(facts);
  for (const closeIfGone of dialogs.values()) closeIfGone();
}

export function closeDialogs() {
  for (const box of dialogs.keys()) box.close();
}

addEventListener("input", () => notice && !notice.isNews && notify(null));
addEventListener("reconnected", () => notice?.isOffline && notify(null));

/** An action that cannot be started twice at once, and whose failure is shown. */
export function guarded(action, complain = notify) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    const control = event?.submitter ?? event?.currentTarget;
    isBusy = true;
    control?.setAttribute("aria-busy", "true");
    try {
      complain(null);
      await action(event);
    } catch (error) {
      complain(error);
    } finally {
      isBusy = false;
      control?.removeAttribute("aria-busy");
    }
  };
}

export function button(label, action, look = "", attributes = {}) {
  return h(`button.${look}`, { type: "button", onclick: guarded(action), ...attributes }, label);
}

/** An element whose content is still on its way. */
export function later(load, build) {
  const element = h("div", h("p.quiet.pad", "Loading…"));
  const failed = (error) => h("p.alert.bad.line", h("span.grow", error.message), button("Try again", attempt, "small"));
  const attempt = () =>
    load()
      .then(build)
      .catch(failed)
      .then((content) => fill(element, content));
  attempt();
  return element;
}

/** Its content is built when it is first opened. */
export function folded(summary, build, { open = false, look = "fold" } = {}) {
  const body = h("div.body");
  const show = () => details.open && !body.firstChild && fill(body, build());
  const details = h(`details.${look}`, { open, ontoggle: show }, h("summary", summary), body);
  show();
  return details;
}

export const field = (label, control) => h("label.field", h("span", label), control);

const standIns = new WeakMap();

/** A field would make a line end of a lone carriage return, so a sign stands in for it. Read it with `typed`. */
export function editor(value, label) {
  const rows = Math.min(Math.max(value.split("\n").length + 1, 3), 18);
  const area = h("textarea.mono", { rows, "aria-label": label, spellcheck: "false", autocapitalize: "off" });
  let sign = "␍";
  while (value.includes(sign)) sign = String.fromCodePoint(sign.codePointAt(0) + 1);
  area.value = value.replace(/\r(?!\n)/g, sign);
  if (/\r(?!\n)/.test(value)) standIns.set(area, sign);
  return area;
}

export function typed(area) {
  const sign = standIns.get(area);
  return sign ? area.value.replaceAll(`${sign}\n`, "\r\r\n").replaceAll(sign, "\r") : area.value;
}

export function choice(options, chosen) {
  return h(
    "select",
    Object.entries(options).map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export function tick(label) {
  const box = h("input", { type: "checkbox" });
  return [box, h("label.tick", box, label)];
}

/**
 * A form over the page. It stays open, with the reason, if `action` fails, and closes once `holds` says no.
 * With a key for its `draft`, its fields are kept until it is sent or cancelled. Gives its element.
 */
export function dialog(title, content, verb, action, { draft: key, holds = () => true } = {}) {
  const draft = key && new Draft(key);
  const complaint = h("p.alert.bad", { role: "alert" });
  let [isSending, failure] = [false, null];

  function complain(error) {
    failure = error;
    fill(complaint, error?.message);
    if (error && !box.open) notify(error);
  }

  function finish() {
    draft?.clear();
    box.close();
  }

  async function send() {
    isSending = true;
    await Promise.resolve(action()).finally(() => (isSending = false));
    finish();
  }

  function closeIfGone() {
    if (isSending || !box.open || holds()) return;
    box.close();
    const kept = draft && !draft.isEmpty ? " What you typed there is kept." : "";
    notify({ message: `The run has moved on, so “${title}” was closed.${kept}`, isNews: true });
  }

  const cancel = h("button", { type: "button", onclick: finish }, "Cancel");
  const form = h(
    "form",
    { onsubmit: guarded(send, complain), oninput: () => complain(null) },
    h("h2", title),
    h("div.stack", content),
    h("footer", complaint, h("div.actions", cancel, h("button.primary", verb))),
  );
  for (const control of draft ? form.querySelectorAll("input, textarea, select") : [])
    draft.keep(
      control.name || nameOf(control.labels[0]?.querySelector("span") ?? control.labels[0] ?? control),
      control,
    );
  const box = h("dialog", { "aria-label": title }, form);
  const onReconnected = () => failure?.isOffline && complain(null);
  box.addEventListener("close", () => {
    removeEventListener("reconnected", onReconnected);
    dialogs.delete(box);
    box.remove();
  });
  addEventListener("reconnected", onReconnected);
  dialogs.set(box, closeIfGone);
  document.body.append(box);
  box.showModal();
  return box;
}
