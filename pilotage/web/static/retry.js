// Running on from an earlier step or model call.

import { dialog, editor, field, h, tick, typed } from "./dom.js";
import { count } from "./format.js";
import { despiteConflicts } from "./undo.js";

// A change to one of these is never just for one call, or has its own span.
const OWN_SPAN = ["Task", "Notes", "Goal"];

export async function retryStep(run, { number, events }, isLeft) {
  const find = (type) => events.find((event) => event.type === type);
  const calls = events.filter((event) => event.type === "model_called");
  const call = calls.find((each) => isLeft || ["planner", "analyst", "reviewer"].includes(each.role));
  const own = !call && find("plan_proposed");
  const task = find("stage_began")?.text ?? run.state.task;
  ask(run, `Retry from step ${number}`, isLeft ? { call: call.call } : { step: number }, {
    role: call?.role,
    sections: call ? (await run.detail(call)).sections : own ? [] : [["Task", task]],
    own: own && ["plan", own.plan],
  });
}

export async function retryCall(run, call) {
  const { sections } = await run.detail(call);
  ask(
    run,
    `Run on from call ${call.call}`,
    { call: call.call },
    { role: call.role, sections, own: ["reply", call.reply] },
  );
}

/** The person's own plan or reply has failed. It comes back for them to mend, before any model sees it. */
export function mendOwnText(run) {
  const { own_text: text, steps } = run.state;
  const call = run.branch().findLast((event) => event.amended && event.inStep === steps && event.reply === text);
  const [place, name] = call ? [{ call: call.call }, "reply"] : [{ step: steps }, "plan"];
  ask(run, `Mend your ${name}`, { ...place, [name]: text }, { sections: [], own: [name, text] });
}

function sectionEditor([name, text]) {
  const [area, [drop, dropping]] = [editor(text, name), tick(`Drop “${name}”`)];
  const before = area.value;
  const summary = h("summary", h("span.grow", name), h("span.quiet", count(text.split("\n").length, "line")));
  const element = h("details.fold.section.droppable", summary, h("div.body", area, name !== "Task" && dropping));
  return { name, element, change: () => (drop.checked ? "" : area.value === before ? null : typed(area)) };
}

/** `own` is the name and the text of what the person may put in the model's place. */
function ask(run, title, place, { role, sections, own }) {
  const editors = sections.toSorted(([a], [b]) => (b === "Task") - (a === "Task")).map(sectionEditor);
  const changed = () => editors.filter((each) => each.change() !== null);
  const note = h("textarea", { rows: 2 });
  const [lasts, lasting] = tick(`Keep these changes for every later call of the ${role}. The pinboard can lift them.`);
  const standIn = own && editor(own[1], `The ${own[0]}`);
  const before = standIn?.value;
  const about = { plan: "The plan", reply: "The reply. If you change it, yours is used and nothing is sent." };
  const content = [
    h("p.quiet", "The files go back to how they were then. Your words still hold. What came after stays as a branch."),
    editors.length > 0 &&
      h(
        "div.sections",
        { oninput: offerLasting },
        editors.map((each) => each.element),
      ),
    lasting,
    own && field(about[own[0]], standIn),
    field("A note for every later prompt", note),
  ];

  function offerLasting() {
    lasting.hidden = changed().every((each) => OWN_SPAN.includes(each.name));
  }

  const send = (fields) =>
    run.send("retry", {
      ...place,
      ...(own && standIn.value !== before && { [own[0]]: typed(standIn) }),
      sections: Object.fromEntries(changed().map((each) => [each.name, each.change()])),
      once: lasting.hidden || !lasts.checked,
      note: note.value,
      resume: true,
      ...fields,
    });

  async function retry() {
    await despiteConflicts(send, "Run on without them");
    location.hash = `#/runs/${run.id}/timeline`;
    scrollTo(0, 0);
  }

  const branch = run.version();
  const holds = () => run.isIdle && run.version() === branch;
  dialog(title, content, "Run on from here", retry, { draft: `${run.id} ${title}`, holds });
  for (const each of editors) each.element.open = each.name === "Task" || each.change() !== null;
  offerLasting();
}
