// A diff, hunk by hunk. At a gate each hunk can be taken, left out or rewritten.

import { diffRows } from "./code.js";
import { button, dialog, editor, exact, fill, h, typed } from "./dom.js";
import { Draft } from "./drafts.js";
import { count } from "./format.js";

const EAGER_ROWS = 600;

/**
 * With `judge`, hunks get controls. Its `texts()` gives their new lines, its `draft` keeps
 * each choice, `changed()` hears it, and `holds()` says whether the gate is still open.
 */
export function diffView(files, judge = null) {
  const sum = (of) => files.reduce((total, file) => total + of(file), 0);
  const total = sum((file) => file.hunks.length);
  const isLazy = sum((file) => file.hunks.flat().length) > EAGER_ROWS;
  const hunks = [];
  const sections = files.map((file) => {
    const own = file.hunks.map((rows, at) => hunkView(rows, hunks.length + at + 1, total, isLazy, judge, file));
    hunks.push(...own);
    const head = h(
      "div.file-head",
      h("code.grow", exact(file.path)),
      file.fate && h("span.quiet", exact(file.fate)),
      tally(file),
    );
    return h(
      "div.file",
      head,
      own.map((hunk) => hunk.element),
    );
  });
  const key = (name, what) => h("span", h("kbd", name), ` ${what}`);
  const keys = [
    key("j", "next"),
    key("k", "back"),
    judge && [key("y", "take"), key("n", "leave out"), key("e", "edit")],
  ];
  const whole = { added: sum((file) => file.added), removed: sum((file) => file.removed) };
  const head = h(
    "div.diff-head",
    h("span", `${count(files.length, "file")}, ${count(total, "hunk")}`),
    tally(whole),
    h("span.keys", keys),
  );
  const element = h(isLazy ? "div.diff.long" : "div.diff", head, sections);
  element.addEventListener("diffkey", ({ detail }) => press(hunks, detail));
  return { element, hunks };
}

const tally = ({ added, removed }) => h("span.tally", h("span.plus", `+${added}`), h("span.minus", `−${removed}`));

function hunkView(rows, number, total, isLazy, judge, file) {
  const element = h("div.hunk", { tabindex: -1, role: "group", "aria-label": `Hunk ${number}` });
  const hunk = { element, number, isTaken: true, text: null };
  if (!judge) return fill(element, diffRows(rows, isLazy)) && hunk;
  const [fate, rewritten] = [h("span.grow"), h("div")];
  const [left, lines] = [`left ${number}`, `Hunk ${number}`];
  const unfinished = new Draft(`${judge.draft.key} hunk ${number}`);
  Object.assign(hunk, { isTaken: !judge.draft.values[left], text: judge.draft.values[lines] ?? null });
  const toggle = button("", () => hunk.take(!hunk.isTaken), "small");

  function draw() {
    element.classList.toggle("left-out", !hunk.isTaken);
    const marks = [!hunk.isTaken && "Left out", !unfinished.isEmpty && "Edit not used yet"];
    fill(
      fate,
      `Hunk ${number} of ${total}`,
      marks.map((mark) => mark && h("span.pill.warn", mark)),
    );
    fill(toggle, hunk.isTaken ? "Leave out" : "Take");
    const own = hunk.text
      ?.replace(/\n$/, "")
      .split("\n")
      .map((line) => ["+", null, [["", line]]]);
    const drop = button("Drop my lines", () => rewrite(null), "small");
    fill(rewritten, own && [h("div.hunk-head", h("span.grow", "Your lines, in its place"), drop), diffRows(own)]);
  }

  function rewrite(text) {
    hunk.text = text;
    judge.draft.set(lines, text ?? undefined);
    hunk.take(true);
  }

  hunk.take = (isTaken) => {
    hunk.isTaken = isTaken;
    judge.draft.set(left, !isTaken || undefined);
    draw();
    judge.changed();
  };
  hunk.edit = button(
    "Edit",
    async () => {
      const proposed = (await judge.texts())[number - 1];
      if (proposed == null) throw new Error("This hunk leaves no text to edit. Take it or leave it out.");
      const text = editor(proposed, "The lines that this hunk leaves");
      const unedited = text.value;
      if (hunk.text !== null) text.value = editor(hunk.text).value;
      dialog(
        `Edit hunk ${number}`,
        [h("p.quiet", "These lines will stand in the file."), text],
        "Use these lines",
        () => rewrite(text.value === unedited ? null : typed(text)),
        { draft: unfinished.key, holds: judge.holds },
      ).addEventListener("close", draw);
    },
    "small",
  );
  draw();
  fill(element, h("div.hunk-head", fate, file.has_text && hunk.edit, toggle), diffRows(rows, isLazy), rewritten);
  return hunk;
}

function press(hunks, key) {
  const at = hunks.findIndex((hunk) => hunk.element.contains(document.activeElement));
  if (key === "e") return hunks[at]?.edit?.click();
  if (key === "y" || key === "n") hunks[at]?.take?.(key === "y");
  const next = hunks[Math.max(0, Math.min(at + (key === "k" ? -1 : 1), hunks.length - 1))].element;
  next.focus({ preventScroll: true });
  return next.scrollIntoView({ block: next.offsetHeight > innerHeight / 2 ? "start" : "center" });
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !/^[jkyne]$/.test(event.key)) return;
  const diff =
    event.target.closest(".diff") ?? [...document.querySelectorAll(".diff")].find((each) => each.checkVisibility());
  if (!diff) return;
  event.preventDefault();
  diff.dispatchEvent(new CustomEvent("diffkey", { detail: event.key }));
});
