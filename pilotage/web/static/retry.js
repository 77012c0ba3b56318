// Going back: undo, and running on from an earlier step or model call.

import { dialog, editor, field, folded, h } from "./dom.js";
import { count } from "./format.js";

function tick(label) {
  const box = h("input", { type: "checkbox" });
  return [box, h("label.tick", box, label)];
}

const SKIP = "Leave a file as it is if its lines were changed since";

export function undo(run, step, isUndone) {
  const [[skip, skipping], seen] = [tick(SKIP), run.state.head];
  const [verb, what] = [isUndone ? "Put back" : "Undo", step ? `step ${step}` : "the whole run"];
  const effect = `The files get ${isUndone ? "these changes again" : "their earlier content back"}. Your own edits stay.`;
  const paths = run.state.unsure.slice(0, 10).join(", ");
  const [unsure, doubting] = tick(`Also undo what changed during a command or a check, and may be my work: ${paths}`);
  dialog(`${verb} ${what}?`, [h("p", effect), skipping, ...(paths ? [doubting] : [])], verb, () =>
    run.send("undo", { step, skip_conflicts: skip.checked, unsure: unsure.checked, seen }),
  );
}

export async function retryStep(run, { number, events }, isLeft) {
  const find = (type) => events.find((event) => event.type === type);
  const calls = events.filter((event) => event.type === "model_called");
  const call = calls.find((each) => isLeft || ["planner", "analyst", "reviewer"].includes(each.role));
  const own = !call && find("plan_proposed");
  const task = find("stage_began")?.text ?? run.state.task;
  const sections = call ? (await run.detail(call)).sections : own ? [] : [["Task", task]];
  ask(
    run,
    `Retry from step ${number}`,
    isLeft ? { call: call.call } : { step: number },
    sections,
    own ? ["plan", own.plan] : null,
  );
}

export async function retryCall(run, call) {
  ask(run, `Run on from call ${call.call}`, { call: call.call }, (await run.detail(call)).sections, [
    "reply",
    call.reply,
  ]);
}

function sectionEditor([name, text], open) {
  const [area, [drop, dropping]] = [editor(text, name), tick(`Drop “${name}”`)];
  const before = area.value;
  drop.addEventListener("change", () => (area.disabled = drop.checked));
  const summary = [h("span.grow", name), h("span.quiet", count(text.split("\n").length, "line"))];
  const element = folded(summary, () => [area, name !== "Task" && dropping], { open, look: "fold.section" });
  return { element, change: () => (drop.checked ? [[name, ""]] : area.value === before ? [] : [[name, area.value]]) };
}

/** `own` is the name and the text of what the person may put in the model's place. */
function ask(run, title, place, sections, own) {
  const ordered = [...sections.filter(([name]) => name === "Task"), ...sections.filter(([name]) => name !== "Task")];
  const editors = ordered.map((section) => sectionEditor(section, section[0] === "Task"));
  const [note, [skip, skipping]] = [h("textarea", { rows: 2, maxlength: 10000 }), tick(SKIP)];
  const standIn = own && editor(own[1], `The ${own[0]}`);
  const before = standIn?.value;
  const content = [
    h("p.quiet", "The files go back to how they were then. What came after stays readable, as a branch."),
    editors.length > 0 &&
      h(
        "div.sections",
        editors.map((each) => each.element),
      ),
    own &&
      field(
        own[0] === "plan" ? "The plan" : "The reply. If you change it, yours is used and nothing is sent.",
        standIn,
      ),
    field("A note for every later prompt", note),
    skipping,
  ];
  dialog(title, content, "Run on from here", async () => {
    await run.send("retry", {
      ...place,
      ...(own && standIn.value !== before && { [own[0]]: standIn.value }),
      sections: Object.fromEntries(editors.flatMap((each) => each.change())),
      note: note.value,
      skip_conflicts: skip.checked,
      resume: true,
    });
    location.hash = `#/runs/${run.id}/timeline`;
    scrollTo(0, 0);
  });
}
