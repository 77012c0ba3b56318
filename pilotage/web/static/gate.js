// The gate that a run waits at, and the ways to answer it.

import { listing } from "./code.js";
import { diffView } from "./diff.js";
import { button, editor, exact, fill, h, later, notify, update } from "./dom.js";
import { count } from "./format.js";
import { leftoverList } from "./leftovers.js";
import { reviewsView } from "./review.js";

// A tap that was meant for one gate must not land on the next, which appears in the same place.
const SETTLE_MS = 400;

export function gateView(run) {
  const element = h("div");
  let shown = null;

  function draw() {
    const gate = run.state.status === "waiting" ? run.state.gate : null;
    const opened = gate && run.events.findLast((event) => event.type === "gate_opened" && event.gate === gate.gate);
    update(element, opened?.seq ?? 0, () => {
      if (shown?.isTouched && !shown.isAnswered)
        notify(`Gate ${shown.id} was closed elsewhere, so what you began there was not sent.`);
      shown = opened && card(run, gate, opened);
      return shown?.element;
    });
    shown?.body?.draw?.();
  }

  return { element, draw };
}

function card(run, gate, opened) {
  const shown = { id: gate.gate, isTouched: false, isAnswered: false };
  const isReview = gate.form === "review";
  const hint = isReview ? "Notes for the later steps (optional)" : "A note for the Planner (optional)";
  const note = h("textarea", { rows: 1, maxlength: 5000, "aria-label": hint, placeholder: hint });
  const actions = h("fieldset.actions", { disabled: true, "aria-label": "Your answer" });

  async function answer(approved, fields = {}) {
    shown.isAnswered = true;
    try {
      await run.send("answer", { gate: gate.gate, approved, note: note.value.trim(), resume: true, ...fields });
    } catch (error) {
      shown.isAnswered = shown.isTouched = false;
      throw error;
    }
    actions.disabled = true;
    scrollTo(0, 0);
  }

  const content = later(
    () => run.detail(opened),
    (detail) => {
      const make = { approval: script, hunks: change, question, review }[gate.form];
      shown.body = make({ run, gate, opened, detail, answer, touch: () => (shown.isTouched = true) });
      shown.body.draw?.();
      const refusal = { question: "Decline", review: "End the run" }[gate.form] ?? "Reject";
      fill(
        actions,
        button(refusal, () => answer(false), "danger"),
        shown.body.buttons,
      );
      setTimeout(() => (actions.disabled = false), SETTLE_MS);
      return shown.body.element;
    },
  );
  shown.element = h(
    "section.card.gate",
    { "aria-label": "Gate", oninput: () => (shown.isTouched = true) },
    h("div.gate-head", h("h2.grow", { "aria-live": "polite" }, gate.title), h("span.quiet", `Gate ${gate.gate}`)),
    gate.warning && h("p.alert.warn", gate.warning),
    content,
    h("div.answer", gate.takes_note && note, actions),
  );
  return shown;
}

function script({ gate, opened, detail, answer }) {
  const [element, text] = [h("div", listing(detail.lines)), editor(opened.content, `The ${gate.kind}`)];
  const unedited = text.value;
  const edited = () => (text.isConnected && text.value !== unedited ? text.value : undefined);
  const edit = button("Edit", () => {
    fill(element, text.isConnected ? listing(detail.lines) : h("div.pad", text));
    fill(edit, text.isConnected ? "Drop edits" : "Edit");
    if (text.isConnected) text.focus();
    else text.value = unedited;
  });
  const buttons = [
    gate.edited_as !== "" && edit,
    gate.always && button("Always allow", () => answer(true, { edited: edited(), always: true })),
    button("Approve", () => answer(true, { edited: edited() }), "primary"),
  ];
  return { element, buttons };
}

function change({ run, gate, detail, answer, touch }) {
  let texts = null;
  const taken = () => hunks.filter((hunk) => hunk.isTaken);
  const judge = {
    texts: async () => (texts ??= await run.view("hunks")),
    changed() {
      touch();
      approve.disabled = !taken().length;
      fill(
        approve,
        taken().length === hunks.length ? "Approve" : `Approve ${taken().length} of ${count(hunks.length, "hunk")}`,
      );
    },
  };
  // Masking a secret can merge lines. If the hunks shown are then not the engine's, the change is answered whole.
  const areAligned = detail.files.flatMap((file) => file.hunks).length === gate.hunks.length;
  const { element, hunks } = diffView(detail.files, areAligned ? judge : null);
  const leftovers = run.state.loose_ends && leftoverList(run.state.loose_ends, touch);
  const approve = button(
    "Approve",
    async () => {
      if (leftovers?.decided()) await run.send("settle", { ...leftovers.decided(), gate: gate.gate });
      const rewritten = taken().filter((hunk) => hunk.text !== null);
      return answer(true, {
        hunks: taken().length < hunks.length ? taken().map((hunk) => hunk.number) : undefined,
        hunk_texts: Object.fromEntries(rewritten.map((hunk) => [hunk.number, hunk.text])),
      });
    },
    "primary",
  );
  return { element: [element, leftovers?.element], buttons: approve };
}

function question({ gate, opened, answer }) {
  const text = h("textarea", {
    rows: 2,
    "aria-label": "Your own answer",
    placeholder: "Your own answer",
    oninput: pickNone,
  });
  const options = gate.choices.map((value) =>
    h("input", { type: "radio", name: "choice", value, onchange: () => (text.value = "") }),
  );

  function pickNone() {
    for (const option of options) option.checked = false;
  }

  function send() {
    const given = options.find((option) => option.checked)?.value ?? text.value.trim();
    if (!given) throw new Error("There is no answer yet. Give one, or decline.");
    return answer(true, { text: given });
  }

  const choices = options.map((option) => h("label.option", option, h("span", exact(option.value))));
  const element = h("div.stack.pad", h("p.asked", opened.content), choices, !gate.only_choices && text);
  return { element, buttons: button("Answer", send, "primary") };
}

function review({ run, answer }) {
  return { ...reviewsView(run, true), buttons: button("Go on", () => answer(true), "primary") };
}
