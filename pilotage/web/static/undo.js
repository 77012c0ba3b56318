// Taking changes back and putting them back, and the choice when files are in the way.

import { get, post } from "./api.js";
import { diffRows } from "./code.js";
import { button, dialog, exact, h, tick } from "./dom.js";
import { WRITES } from "./feed.js";
import { listed } from "./format.js";

const CHOICE = "Go on and leave these files as they are, or cancel and mend them first.";
const OBSTACLES = {
  lines: "These lines were changed since",
  in_use: "Another program has it open",
  lost: "Its earlier contents are lost",
};

/** Those that can work now: for a step, or with `null` for the whole run. */
export function undoButtons(run, step, [undoLabel, redoLabel], look = "") {
  const { actions, undo_rows: rows } = run.state;
  const standing = rows.find((row) => row.step === step)?.standing;
  const has = (action, never) => actions.includes(action) && (step === null || (standing && standing !== never));
  const canUndo = has("undo", "undone") || (step === null && actions.includes("undo_unsure"));
  return [
    has("redo", "stands") && button(redoLabel, () => ask(run, run.state, step, true), look),
    canUndo && button(undoLabel, () => ask(run, run.state, step, false), look),
  ];
}

/** The conversation's latest run whose changes still stand. */
export async function undoLatest(run) {
  ask(run, await get(`runs/${run.state.conversation.to_undo.run}`), null, false);
}

/** `target` is the state of `run`, or of another in its conversation. */
function ask(run, target, step, redo) {
  const isOwn = target.run === run.id;
  const verb = redo ? "Put back" : "Undo";
  const what = step ? `step ${step}` : isOwn ? "the whole run" : `message ${target.conversation.number}`;
  const effect = `The files get ${redo ? "these changes again" : "their earlier content back"}. Your own edits stay.`;
  const paths = listed(target.unsure);
  const [unsure, doubting] = tick(`Also undo what changed during a command or a check, and may be my work: ${paths}`);
  const version = () => (isOwn ? run.version(...WRITES) : run.state.conversation.version);
  const opened = version();
  const steps = target.undo_rows.filter(
    (row) => (step ?? row.step) === row.step && row.standing !== (redo ? "stands" : "undone"),
  );
  const line = (row) =>
    h("li", h("strong", `Step ${row.step}`), ` ${row.purpose} `, h("span.quiet", listed(row.files)));
  const send = (fields) => post({ type: "undo", run: target.run, step, redo, unsure: unsure.checked, ...fields });
  const attempt = () => despiteConflicts(send, `${verb} the rest`, { seen: isOwn ? run.state.head : target.head });
  dialog(
    `${verb} ${what}?`,
    [
      !isOwn && h("p", h("strong", target.title)),
      h("ul.plain", steps.map(line)),
      h("p", effect),
      paths && !redo && doubting,
    ],
    verb,
    () => attempt().then(() => run.refresh()),
    { holds: () => run.isIdle && version() === opened },
  );
}

/** Sends an undo or a retry. If files are in its way, the person sees the clash and chooses. */
export async function despiteConflicts(send, verb, fields = {}) {
  try {
    await send(fields);
  } catch (error) {
    if (!error.conflicts?.length) throw error;
    const canSkip = error.remedy?.action === "skip_conflicts";
    const content = [
      error.conflicts.map(conflictView),
      h("p", "Nothing was written. ", canSkip ? CHOICE : "Nothing else is left to take back. Mend these files first."),
    ];
    let isSent = false;
    const again = () => send({ skip_conflicts: canSkip }).then(() => (isSent = true));
    const box = dialog("Some files are in the way", content, canSkip ? verb : "Try again", again);
    await new Promise((resolve) => box.addEventListener("close", resolve));
    if (!isSent) throw new Error("Nothing was written.");
  }
}

function conflictView({ path, why, hunks }) {
  const head = h("div.file-head.wrap", h("code.grow", exact(path)), h("span.quiet", OBSTACLES[why]));
  return h(
    "div.framed",
    head,
    hunks.map((rows) => diffRows(rows)),
  );
}
