// The gate that a run waits at, and the ways to answer it.

import { listing, markdown } from "./code.js";
import { diffView } from "./diff.js";
import { button, dialog, editor, exact, fill, h, later, typed, update } from "./dom.js";
import { Draft, draftKeys } from "./drafts.js";
import { count } from "./format.js";
import { leftoverList } from "./leftovers.js";
import { reviewsView } from "./review.js";

// A tap that was meant for one gate must not land on the next, which appears in the same place.
const SETTLE_MS = 400;
const SHORT_CHARS = 300;

export function gateView(run) {
  const element = h("div");
  let shown = null;

  function draw() {
    const gate = run.state.status === "waiting" ? run.state.gate : null;
    const opened = gate && run.openerOf(gate.gate);
    update(element, opened?.seq ?? 0, () => {
      shown = opened && card(run, gate, opened);
      return shown?.element;
    });
    shown?.body?.draw?.();
  }

  return { element, draw };
}

function card(run, gate, opened) {
  const [shown, draft] = [{}, run.draft(`gate ${gate.gate}`)];
  const holds = () => run.state.gate?.gate === gate.gate;
  draft.set("isSent", undefined);
  const isReview = gate.form === "review";
  const reader = run.state.kind === "plan" ? "" : " for the Planner";
  const hint = isReview ? "Notes for the later steps (optional)" : `A note${reader} (optional)`;
  const note = draft.keep("Your note", h("textarea", { rows: 1, "aria-label": hint, placeholder: hint }));
  const actions = h("fieldset.actions", { disabled: true, "aria-label": "Your answer" });

  async function answer(approved, fields = {}) {
    // The gate may close before the server's reply is here.
    draft.set("isSent", true);
    actions.disabled = true;
    try {
      await run.send("answer", { gate: gate.gate, approved, note: note.value.trim(), resume: true, ...fields });
    } catch (error) {
      draft.set("isSent", undefined);
      actions.disabled = false;
      run.onChange();
      if (error.remedy?.action !== "as_is") throw error;
      const content = [h("pre.alert.warn", error.message), h("p", "Cancel to mend your lines, which are kept.")];
      const insist = () => answer(approved, { ...fields, as_is: true });
      return dialog("Your lines have a fault", content, "Write them as they are", insist, { holds });
    }
    for (const key of [draft.key, ...draftKeys(`${draft.key} `)]) new Draft(key).clear();
    return scrollTo(0, 0);
  }

  function refuse() {
    if (!gate.refusal_ends) return answer(false);
    const effect = h("p", "Nothing more of it is carried out. What it has changed so far stays, and can be undone.");
    return dialog("End the run?", effect, "End the run", () => answer(false), { holds });
  }

  const content = later(
    () => run.detail(opened),
    (detail) => {
      const make = { approval: script, hunks: change, question, review }[gate.form];
      shown.body = make({ run, gate, opened, detail, answer, draft, holds });
      shown.body.draw?.();
      const refusal = { question: "Decline", review: "End the run" }[gate.form] ?? "Reject";
      fill(actions, button(refusal, refuse, "danger"), shown.body.buttons);
      setTimeout(() => (actions.disabled = false), SETTLE_MS);
      return shown.body.element;
    },
  );
  const warning = gate.warning && h("p.alert.warn", gate.warning);
  shown.element = h(
    "section.card.gate",
    { "aria-label": "Gate" },
    h("div.gate-head", h("h2.grow", { "aria-live": "polite" }, gate.title), h("span.quiet", `Gate ${gate.gate}`)),
    // A command comes before what is said of it. Below a long text, a warning would be missed.
    opened.content.length < SHORT_CHARS && gate.form === "approval" ? [content, warning] : [warning, content],
    h("div.answer", gate.takes_note && note, actions),
  );
  return shown;
}

function script({ gate, opened, detail, answer, draft }) {
  const [element, text] = [h("div"), editor(opened.content, `The ${gate.kind}`)];
  const [unedited, name] = [text.value, `Your ${gate.kind}`];
  const edited = () => (text.value !== unedited ? typed(text) : undefined);
  const edit = button("", () => {
    text.value = unedited;
    draft.set(name, undefined);
    show(!text.isConnected);
    text.focus();
  });

  function show(isEditing) {
    fill(
      element,
      isEditing ? h("div.pad", text) : detail.answer ? h("div.pad", markdown(detail.answer)) : listing(detail),
    );
    fill(edit, isEditing ? "Drop edits" : "Edit");
  }

  show(draft.keep(name, text).value !== unedited);
  const buttons = [
    gate.edited_as !== "" && edit,
    gate.always && button("Always allow", () => answer(true, { edited: edited(), always: true })),
    button("Approve", () => answer(true, { edited: edited() }), "primary"),
  ];
  return { element, buttons };
}

function change({ run, gate, detail, answer, draft, holds }) {
  let texts = null;
  const taken = () => hunks.filter((hunk) => hunk.isTaken);
  const judge = {
    texts: async () => (texts ??= await run.view("hunks")),
    draft,
    holds,
    changed() {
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
  const picks = run.draft("leftovers");
  const leftovers = run.state.loose_ends && leftoverList(run.state.loose_ends, picks);
  const approve = button(
    "Approve",
    async () => {
      if (leftovers?.decided()) await run.send("settle", { ...leftovers.decided(), gate: gate.gate });
      picks.clear();
      const rewritten = taken().filter((hunk) => hunk.text !== null);
      return answer(true, {
        hunks: taken().length < hunks.length ? taken().map((hunk) => hunk.number) : undefined,
        hunk_texts: Object.fromEntries(rewritten.map((hunk) => [hunk.number, hunk.text])),
      });
    },
    "primary",
  );
  if (hunks.length > 0) judge.changed();
  return { element: [element, leftovers?.element], buttons: approve };
}

function question({ gate, opened, answer, draft }) {
  const text = h("textarea", {
    rows: 2,
    "aria-label": "Your own answer",
    placeholder: "Your own answer",
    oninput: pickNone,
  });
  const options = gate.choices.map((value) => h("input", { type: "radio", name: "choice", value }));
  draft.keep("Your answer", text);
  for (const option of options) draft.keep("Your choice", option);

  function pickNone() {
    for (const option of options) option.checked = false;
    draft.set("Your choice", undefined);
  }

  function send() {
    const choice = options.findIndex((option) => option.checked) + 1;
    if (!choice && !text.value.trim()) throw new Error("There is no answer yet. Give one, or decline.");
    return answer(true, choice ? { choice } : { text: text.value, verbatim: true });
  }

  const choices = options.map((option) => h("label.option", option, h("span", exact(option.value))));
  const element = h("div.stack.pad", h("p.asked", opened.content), choices, !gate.only_choices && text);
  return { element, buttons: button("Answer", send, "primary") };
}

function review({ run, answer }) {
  return { ...reviewsView(run, true), buttons: button("Go on", () => answer(true), "primary") };
}
