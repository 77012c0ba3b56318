// One event as a row of the timeline. Those that only keep the books have none.

import { evidenceView } from "./checks.js";
import { listing, markdown, output } from "./code.js";
import { diffView } from "./diff.js";
import { exact, folded, h, later } from "./dom.js";
import { callFigures, capital, count, firstLine, listed, pill } from "./format.js";
import { modeName } from "./modes.js";
import { inPageWords, problemOf } from "./wording.js";

const entry = (label, ...content) => h("div.entry", h("span.label", label), h("div.said", content));
const quiet = (text) => h("span.quiet", text);
const paths = (change) =>
  change.length > 3 ? count(change.length, "file") : change.map((file) => file.path).join(", ");
const diff = (files) => files.length > 0 && h("div.framed", diffView(files).element);
const stayedAlert = (files) =>
  files.length > 0 && h("p.alert.warn", `Left as they are, for a conflict: ${listed(files)}`);
const more = (run, event, summary, build) => folded(summary, () => later(() => run.detail(event), build));

const ROWS = {
  run_started: (event) => entry("Task", event.task || (event.review ? "Review the changes" : event.flow?.name)),
  run_resumed: () => entry("You", "resumed the run"),
  run_stopped: (event) =>
    ["paused", "interrupted"].includes(event.cause)
      ? entry(capital(event.cause), "")
      : entry("Stopped", problemOf(event.reason, event.remedy)),
  warned: (event) => entry("Warning", inPageWords(event.text, event.remedy)),
  committed: (event) => entry("Committed", h("code", event.commit.slice(0, 10))),
  word_edited: (event) => entry("You", `changed your words to: ${event.text}`),
  word_withdrawn: () => entry("You", "withdrew one of your words"),
  answer_reused: (event) => entry("Your answer", `“${event.text}”, as you said before the retry`),
  write_reversed: (event) => entry("Taken back", event.reason),
  models_chosen: (event) =>
    entry("Model", [...new Set(Object.values(event.models))].join(", "), quiet(` (${event.source})`)),
  model_called: (event) =>
    entry(
      capital(event.role),
      quiet(callFigures(event)),
      event.error === "Interrupted." ? quiet(" · cut short") : event.error && h("p.alert.bad", event.error),
    ),
  stage_began: (event) =>
    entry(
      capital(event.kind),
      folded(`The ${event.kind === "shell" ? "command" : "prompt"} of ${event.label}`, () => output(event.text)),
    ),
  stage_ended: (event, run) =>
    entry(
      "Output",
      more(run, event, `What ${event.label} gave`, (detail) => markdown(detail.markdown)),
    ),
  review_ready: (event, run) => {
    const standing = event.findings.filter((finding) => !["discarded", "fixed"].includes(finding.status));
    const said = event.error ? "It failed" : standing.length ? count(standing.length, "finding") : "Read it";
    return entry("Review", h("a", { href: `#/runs/${run.id}/review` }, said));
  },
  series_checked: (event) =>
    entry(
      "Series",
      folded(count(event.commits.length, "commit"), () => output(event.text)),
    ),
  plan_printed: (event) => entry("Printed", output(event.text)),
  todo_added: (event) => entry("TODO", event.text),
  todo_closed: (event) => entry("TODO", `Closed number ${event.todo}`),
  intent_set: (event, run) =>
    event.intent === "answer"
      ? entry(
          "Answer",
          more(run, event, h("span.clipped", firstLine(event.text).replace(/^#+ /, "")), (detail) =>
            markdown(detail.markdown),
          ),
        )
      : entry({ goal: "Goal", keep_going: "Next", give_up: "Gives up" }[event.intent], event.text || "another plan"),
  gate_referred: (event) => entry("Critic", `handed the gate to you${event.reason && `: ${event.reason}`}`),
  gate_answered: answered,
  steered: ({ note, todo, options }) =>
    entry(
      todo ? "Your TODO" : note ? "Your note" : "You",
      [
        todo,
        note,
        options.mode && `set the mode to ${modeName(options.mode)}`,
        "checks" in options && "changed the checks",
      ]
        .filter(Boolean)
        .join("\n"),
    ),
  leftovers_decided: ({ taken, left, accepted }) =>
    entry(
      "You",
      [
        taken.length > 0 && `took ${count(taken.length, "suggestion")}`,
        left.length > 0 && `left ${count(left.length, "leftover")}`,
        accepted.length > 0 && `accepted ${count(accepted.length, "unread file")}`,
      ]
        .filter(Boolean)
        .join(", "),
    ),
  batch_answered: batchAnswered,
  retried: ({ stayed }) => entry("You", "went back to here, on a new branch", stayedAlert(stayed)),
  section_set: (event) =>
    entry(
      "You",
      `${event.text ? "rewrote" : "dropped"} “${event.name}” in the ${event.role}’s ${event.span === "call" ? "next prompt" : "prompts"}`,
    ),
  change_applied: (event, run) =>
    entry(
      "Wrote",
      event.change.length ? more(run, event, paths(event.change), (detail) => diff(detail.files)) : "nothing",
      event.report,
    ),
  undone: (event, run) =>
    entry(
      event.skipped.length > 0
        ? event.redo
          ? "Partly put back"
          : "Partly undone"
        : event.redo
          ? "Put back"
          : "Undone",
      later(
        () => run.detail(event),
        ({ steps, files }) => {
          const which = steps.length > 0 && `${steps.length > 1 ? "Steps" : "Step"} ${steps.join(", ")}: `;
          return folded(h("span", which, paths(event.change) || "no file"), () => diff(files));
        },
      ),
      stayedAlert(event.skipped),
    ),
  command_began: (event) => entry("Command", h("code", exact(event.command)), event.sandboxed && quiet(" sandboxed")),
  command_ended: (event, run) =>
    entry(
      "",
      more(
        run,
        event,
        event.exit_code === null ? "Cut short" : event.keeps_running ? "Started" : `Exit ${event.exit_code}`,
        (detail) => [output(detail.output || "No output."), diff(detail.files)],
      ),
      event.unsaved.length > 0 &&
        h("p.quiet", `Dependencies, build output and logs, which undo leaves: ${event.unsaved.join(", ")}`),
      event.unsure.length > 0 &&
        h("p.alert.warn", `Changed meanwhile, by the command or by you: ${event.unsure.join(", ")}`),
      event.lost.length > 0 &&
        h("p.alert.warn", `Removed for good, as no snapshot holds them: ${event.lost.join(", ")}`),
    ),
  check_tried: ({ purpose, seconds }) =>
    entry("Ran", quiet(`${purpose ? capital(purpose) : "The whole check"} · ${seconds.toFixed(1)} s`)),
  check_ran(event, run) {
    const { check, status, detail } = event.result;
    const summary = [h("code.grow", exact(check.command)), pill(status)];
    return entry(
      event.baseline ? "Baseline" : "Check",
      more(run, event, summary, (whole) => output(whole.output || detail || "No output.")),
    );
  },
  checks_ended: (event, run) =>
    entry(
      "Evidence",
      later(
        () => run.detail(event),
        (detail) => evidenceView(detail.evidence ?? []) || quiet("None."),
      ),
    ),
  checks_wrote: (event, run) =>
    entry(
      "Checks wrote",
      event.change.length
        ? more(run, event, paths(event.change), (detail) => diff(detail.files))
        : event.litter.join(", "),
    ),
  check_skipped: () => entry("You", "skipped the check"),
  evidence_lapsed: () => entry("Evidence", "The files have changed since the checks ran, so they run again."),
  contested: (event) => entry("Contested", `${event.names.join(", ")}: ${event.reason}`),
  summarized: (event) =>
    entry(
      "Verdict",
      event.summary,
      quiet(` Solved: ${event.solved ? "yes" : "no"}. Acceptable: ${event.acceptable ? "yes" : "no"}.`),
    ),
  step_ended: (event) =>
    entry(
      "Outcome",
      event.reason.includes("\n") ? folded(event.reason.split("\n", 1)[0], () => output(event.reason)) : event.reason,
    ),
};

function answered(event, run) {
  const gate = run.openerOf(event.gate);
  const verb = !event.approved
    ? "rejected"
    : event.rejected
      ? "took part of"
      : event.edited || event.text !== null
        ? "edited and approved"
        : "approved";
  const what =
    gate.kind === "question"
      ? `${event.approved ? `answered “${event.text}” to` : "declined"} “${gate.content}”`
      : `${verb} the ${gate.kind}`;
  return entry(event.by === "critic" ? "Critic" : "You", what, event.note && `: ${event.note}`);
}

function batchAnswered(event, run) {
  const { sites, by } = run.events.findLast((each) => each.type === "batch_began" && each.seq < event.seq);
  const place = (number) => sites.filter((site) => site.number === number).map((site) => `${site.path}:${site.line}`);
  return entry(
    "Leftovers",
    by === "coder" ? `The Coder looked at ${sites.length}.` : `Your choice goes into ${count(sites.length, "line")}.`,
    event.left.map(({ number, why }) => `\nIt leaves ${place(number)}: ${why}`),
    event.trouble && h("p.alert.warn", event.trouble),
  );
}

function plan(run, event, step) {
  const { gate, status } = run.state;
  const last = step.findLast((each) => each.type === "gate_opened");
  if (status === "waiting" && gate.kind === "plan" && last?.gate === gate.gate) return null;
  const edited = step.find(
    (each) =>
      each.type === "gate_answered" && each.approved && each.text !== null && run.openerOf(each.gate).kind === "plan",
  );
  const calls = step.filter((each) => each.type === "tool_called");
  // A plan that only answers says nothing that the answer's own row does not.
  const framed = (detail) => !(detail.answer && calls.length) && h("div.framed", listing(detail, calls));
  const build = () => later(() => run.detail(edited ?? event), framed);
  return { version: `${edited?.seq} ${calls.length}`, build };
}

/** How to build an event's row, and a `version` that changes whenever it would look different. */
export function rowOf(run, event, step) {
  if (event.type === "plan_proposed") return plan(run, event, step);
  const isRepeat = event.type === "step_ended" && (!event.reason || ["done", "unverified"].includes(event.result));
  const isEmpty = event.type === "checks_ended" && !event.evidence;
  return ROWS[event.type] && !isRepeat && !isEmpty ? { build: () => ROWS[event.type](event, run) } : null;
}
