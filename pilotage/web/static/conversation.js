// A run as a message of its conversation: the next message, a plan to accept, the earlier messages, and the commit.

import { get, post } from "./api.js";
import { figure } from "./attachments.js";
import { markdown } from "./code.js";
import { button, choice, dialog, editor, field, fill, folded, guarded, h, later, update } from "./dom.js";
import { cost, count, status } from "./format.js";
import { messageBox } from "./message.js";
import { modeName } from "./modes.js";
import { undoLatest } from "./undo.js";

const OPEN_MESSAGES = 2;

/** The box for the next message. While a run is unfinished it is folded away, as steering comes first. */
export function followUpView(run) {
  const element = h("div");

  function build(isLatest, isOver) {
    const { length, number, latest } = run.state.conversation;
    if (!isLatest) {
      const link = h("a", { href: `#/runs/${latest}` }, "Go to the latest");
      return h("p.card.pad", `The conversation has ${count(length - number, "later message")}. `, link);
    }
    if (isOver) return followUp(run);
    return folded("Leave this run as it is, and send another message", () => followUp(run));
  }

  function draw() {
    const { conversation, ended, at_work: isAtWork, gate } = run.state;
    const isLatest = conversation.latest === run.id;
    element.hidden = run.state.only_looks || (isLatest && !ended && Boolean(isAtWork || gate));
    if (element.hidden) return;
    update(element, [conversation.latest, ended, conversation.proposed_plan], () => build(isLatest, ended));
    for (const each of element.querySelectorAll("button[data-begins]"))
      each.disabled = Boolean(run.state.other_at_work);
  }

  return { element, draw };
}

function followUp(run) {
  const { id, proposed_plan: plan, mode: usual, options } = run.state.conversation;
  const draft = run.draft("message", id);
  const box = messageBox("Your next message", draft, { shortcuts: shortcuts(run), explores: Boolean(plan) });
  const mode = draft.keep(
    "mode",
    choice(Object.fromEntries(run.state.modes.map((each) => [each, modeName(each)])), usual),
  );
  const fields = () => ({ after: run.id, options: mode.value === usual ? {} : { mode: mode.value } });
  const begins = { "data-begins": true };
  mode.setAttribute("aria-label", "Mode of the next message");
  box.text.placeholder = plan ? "Ask about the plan, or say what to change…" : "Follow up, / for commands, or !command";

  // What stands in the box goes with the plan, as a remark.
  const accept = (wording) => box.send({ ...fields(), accepts: wording });
  function edit() {
    const text = editor(plan, "The plan");
    const content = [h("p.quiet", "Its numbered steps become the TODOs, and are done one at a time."), text];
    dialog("Edit the plan", content, "Accept this plan", () => accept(text.value || " "), {
      draft: `${run.id} plan`,
      holds: () => run.state.conversation.latest === run.id,
    });
  }

  return h(
    "form.stack.follow-up",
    { onsubmit: guarded(() => box.send(fields())) },
    plan &&
      h(
        "div.actions",
        button("Edit the plan", edit, "", begins),
        button("Accept the plan", () => accept(""), "primary", begins),
      ),
    box.text,
    h("div.sending", box.extras, h("div.line", mode, h(plan ? "button" : "button.primary", begins, "Send"))),
    options.length > 0 && h("p.quiet", `It keeps these settings from the last message: ${options.join(", ")}.`),
  );
}

function shortcuts(run) {
  const tell = (message) => Promise.reject(Object.assign(new Error(message), { isNews: true }));
  const whole = () => run.state.conversation;
  return {
    diff: ["All that this conversation has changed", () => (location.hash = `#/runs/${run.id}/all_changes`)],
    undo: [
      "Take back the latest change",
      () => (whole().to_undo ? undoLatest(run) : tell("There is nothing to undo.")),
    ],
    cost: ["What this conversation has cost", () => tell(`${count(whole().length, "message")}: ${cost(whole())}.`)],
    commit: ["Commit its work", () => (whole().can_commit ? commit(run) : tell("There is nothing to commit."))],
    new: ["Begin another conversation", () => (location.hash = "#/")],
  };
}

export function commit(run) {
  const text = h("textarea.mono", { rows: 8, required: true });
  const progress = h("p.quiet", { role: "status" });
  const content = [
    h("p", "It takes all that this conversation has changed since its last commit. Your own edits stay out."),
    field("Commit message", text),
    progress,
  ];
  dialog("Commit this conversation’s work", content, "Commit", () => run.send("commit", { message: text.value }), {
    draft: `${run.state.conversation.id} commit`,
    holds: () => run.state.conversation.can_commit,
  });
  if (text.value) return;
  fill(progress, "A model is writing the message. You can write your own instead.");
  post({}, `runs/${run.id}/view/commit-message`).then(
    ({ message }) => {
      text.value ||= message;
      fill(progress);
    },
    (error) => fill(progress, `No message could be written for you. ${error.message}`),
  );
}

/** The images that came with a run's message. */
export function picturesOf(runId) {
  const build = ({ images }) =>
    h(
      "div.pictures",
      images.map((image) => figure(image)),
    );
  return later(() => get(`runs/${runId}/view/1`), build);
}

/** Those before this run, the newest first. */
export function earlierView(run) {
  const element = h("section.earlier");

  function message({ run: id, title, files, ...rest }, number, open) {
    const exchange = (state) => [
      state.task.trim() !== title && h("p.asked", state.task),
      state.has_images && picturesOf(id),
      markdown(state.summary),
      h(
        "p.figures",
        files.length > 0 && h("span", `Changed ${files.length > 3 ? count(files.length, "file") : files.join(", ")}`),
        h("span", cost(rest)),
        h("a", { href: `#/runs/${id}`, "aria-label": `Open message ${number}` }, "Open"),
      ),
    ];
    const summary = [h("span.quiet", number), h("strong.grow", title), status(rest)];
    return folded(summary, () => later(() => get(`runs/${id}`), exchange), { open, look: "fold.section" });
  }

  function draw() {
    const { number, version } = run.state.conversation;
    const before = number - 1;
    const build = (all) =>
      h(
        "div.sections.card",
        all
          .slice(0, before)
          .map((each, at) => message(each, at + 1, before - at <= OPEN_MESSAGES))
          .reverse(),
      );
    element.hidden = before === 0;
    update(
      element,
      version,
      () => before > 0 && [h("h2", "Earlier messages"), later(() => run.view("messages"), build)],
    );
  }

  return { element, draw };
}
