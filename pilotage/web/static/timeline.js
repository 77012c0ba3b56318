// A run's steps, the newest first, below whatever it needs from the person right now.

import { checkControls, evidenceView } from "./checks.js";
import { markdown } from "./code.js";
import { earlierView, followUpView, picturesOf } from "./conversation.js";
import { button, folded, guarded, h, keepingFocus, update } from "./dom.js";
import { WRITES } from "./feed.js";
import { capital, count, dollars, firstLine, heldBy, listed, moment, pill, statusName } from "./format.js";
import { gateView } from "./gate.js";
import { leftoversView } from "./leftovers.js";
import { resumeWithModel } from "./resume.js";
import { mendOwnText, retryStep } from "./retry.js";
import { rowOf } from "./rows.js";
import { undoButtons } from "./undo.js";
import { unsentView } from "./unsent.js";
import { inPageWords, problemOf } from "./wording.js";

const MOST_ROWS = 200;
const OUTCOMES = { unverified: "Changed but unverified", failed: "Not done" };
const VERDICTS = { done: "Verified", unverified: "Unverified", failed: "Failed" };

export function timelineView(run) {
  const [gate, now, steps, box] = [gateView(run), h("div", { role: "status" }), h("div.steps"), steeringBox(run)];
  const [controls, answer, known] = [h("div"), h("div"), new Map()];
  const [leftovers, unsent, followUp, earlier] = [leftoversView, unsentView, followUpView, earlierView].map((view) =>
    view(run),
  );
  const [pictures, blocked] = [h("div"), h("div")];

  function draw() {
    const { state, pulse } = run;
    for (const view of [gate, leftovers, unsent, followUp, earlier]) view.draw();
    update(pictures, state.has_images, () => state.has_images && picturesOf(run.id));
    update(blocked, state.other_at_work, () => state.other_at_work && heldBy(state.other_at_work));
    update(
      now,
      [state.standing, run.isIdle, state.files, state.summary, state.trouble, state.checking, pulse.activity],
      () => outlook(run),
    );
    const arriving = state.at_work && pulse.answer;
    update(answer, arriving, () => arriving && h("div.card.pad.arriving", markdown(arriving)));
    const isChecking = Boolean(state.at_work && state.checking);
    update(controls, isChecking, () => isChecking && checkControls(run));
    box.hidden = !state.actions.includes("steer") || ["check", "split"].includes(state.kind);
    const groups = grouped(run);
    const isOnlyAnswer = state.status === "done" && !run.version(...WRITES) && !state.only_looks;
    const opens = (group) => !isOnlyAnswer && (group.number > 0 || state.only_looks);
    const wanted = groups.map((group) => {
      if (!known.has(group.key)) known.set(group.key, stepView(run, group === groups.at(-1) && opens(group)));
      return known.get(group.key).draw(group);
    });
    keepingFocus(steps, () => arrange(steps, wanted.reverse()));
  }

  const present = [pictures, blocked, now, answer, controls, unsent.element, gate.element, leftovers.element];
  const past = [h("h2.unshown", "Steps"), steps, earlier.element];
  return { element: h("div.stack", present, box, followUp.element, past), draw };
}

/** Leaves in place what is there already, so that it keeps its scroll position and selection. */
function arrange(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

function outlook(run) {
  const { state, pulse } = run;
  if (state.at_work) {
    const activity = pulse.activity || (state.checking ? `check: ${state.checking}` : "at work");
    return h("p.card.working", capital(activity));
  }
  if (state.trouble) return h("p.alert.bad", inPageWords(state.trouble.error, state.trouble.remedy));
  if (state.status === "waiting") return null;
  return h(`div.card.outcome.${state.status.replace(" ", "-")}`, h("h2", outcomeName(state)), outcome(run));
}

function outcome(run) {
  const { status, stopped, ended, meaning, files, summary, evidence } = run.state;
  if (status === "stopped" && stopped.cause === "own_work_failed") {
    const mend = run.isIdle && button("Mend it", () => mendOwnText(run), "primary");
    return [
      h("p.said", problemOf(stopped.reason, stopped.remedy)),
      h("p.line.tools", mend, "Or Resume hands it to the Planner."),
    ];
  }
  if (status === "stopped" && !["paused", "interrupted"].includes(stopped.cause))
    return [
      h("p.said", (stopped.remedy?.action === "name_model" ? problemOf : inPageWords)(stopped.reason, stopped.remedy)),
      stopped.cause === "error" &&
        run.version("models_chosen") > 0 &&
        run.isIdle &&
        h(
          "p.line.tools",
          button("Use another model", () => resumeWithModel(run), "small"),
        ),
    ];
  if (status === "partly undone") return h("p", `${meaning} These files are still changed: ${listed(files)}`);
  if (!ended || status === "undone") return h("p", meaning);
  return [markdown(summary), evidenceView(evidence)];
}

function outcomeName({ kind, standing: status, explores, shared }) {
  if (shared) return status === "done" ? "Your command’s output" : "Your command failed";
  if (explores && status === "done") return "A plan. Nothing is changed yet.";
  return (kind === "check" && VERDICTS[status]) || OUTCOMES[status] || statusName(status);
}

function steeringBox(run) {
  const text = h("textarea", {
    rows: 1,
    required: true,
    "aria-label": "A note or a TODO",
    placeholder: "Steer the run…",
  });
  const draft = run.draft("steering");
  draft.keep("text", text);
  const onsubmit = guarded(async ({ submitter }) => {
    const sent = text.value;
    await run.send("steer", { [submitter.value]: sent });
    if (text.value !== sent) return; // the person has typed on meanwhile
    text.value = "";
    draft.clear();
  });
  return h(
    "form.steer",
    { onsubmit },
    text,
    h("button", { value: "note" }, "Add note"),
    h("button", { value: "todo" }, "Add TODO"),
  );
}

function bySteps(events) {
  const groups = [];
  for (const event of events) {
    if (groups.at(-1)?.number !== event.inStep)
      groups.push({ key: event.seq, number: event.inStep, events: [], left: [] });
    groups.at(-1).events.push(event);
  }
  return groups;
}

/** The steps of the newest branch. Each has, as `left`, the branches that a retry left behind in it. */
function grouped(run) {
  const branch = run.branch();
  const [groups, current] = [bySteps(branch), new Set(branch)];
  const chains = [];
  for (const event of run.events.filter((each) => !current.has(each))) {
    if (chains.at(-1)?.at(-1).seq === event.parent) chains.at(-1).push(event);
    else chains.push([event]);
  }
  for (const chain of chains) (groups[chain[0].inStep] ?? groups.at(-1)).left.push(chain);
  return groups;
}

function stepView(run, open, isLeft = false) {
  const [head, list, tools, rows] = [h("span.line"), h("div.rows"), h("div.line.tools"), new Map()];
  const body = h("div.body", list, tools);
  const element = h("details.step", { open, ontoggle: () => drawBody() }, h("summary", head), body);
  let [group, most] = [null, MOST_ROWS];

  function row(key, version, build) {
    if (rows.get(key)?.version !== version) rows.set(key, { version, element: build() });
    return rows.get(key).element;
  }

  function drawBody() {
    if (!element.open) return;
    const made = group.events.map((event) => [event, rowOf(run, event, group.events)]).filter(([, each]) => each);
    const more = () =>
      button(`Show ${count(made.length - most, "earlier event")}`, () => ((most = Infinity), drawBody()), "small");
    arrange(list, [
      ...group.left.map((chain) => row(`left ${chain[0].seq}`, chain.length, () => leftBehind(run, chain))),
      ...(made.length > most ? [row("more", made.length, more)] : []),
      ...made.slice(-most).map(([event, { version = 0, build }]) => row(event.seq, version, build)),
    ]);
    const canRetry =
      group.number > 0 &&
      run.state.actions.includes("retry") &&
      (!isLeft || group.events.some((each) => each.type === "model_called"));
    const offer = () => [
      canRetry && button("Retry from here", () => retryStep(run, group, isLeft), "small"),
      !isLeft && undoButtons(run, group.number, ["Undo this step", "Put this step back"], "small"),
    ];
    update(tools, [run.isIdle, run.state.undo_rows, run.state.actions, canRetry], () => run.isIdle && offer());
  }

  function draw(latest) {
    group = latest;
    const fate =
      !isLeft && run.state.undo_rows.find((row) => row.step === group.number && row.standing !== "stands")?.standing;
    update(head, [group.events.at(-1).seq, group.left.length, fate], () => heading(group, fate));
    drawBody();
    return element;
  }

  return { draw };
}

function heading({ number, events, left }, fate) {
  const last = (type) => events.findLast((event) => event.type === type);
  const calls = events.filter((event) => event.type === "model_called");
  const tools = new Set(events.filter((event) => event.type === "tool_called").map((event) => event.tool));
  const intent = last("intent_set");
  const purpose = last("plan_proposed")?.plan.match(/^\s*#+(.+)/)?.[1];
  const about =
    last("stage_began")?.label ??
    purpose ??
    (intent?.intent === "answer" ? "An answer" : intent?.text) ??
    [...tools].join(", ");
  const usd = calls.some((call) => call.usd === null) ? null : calls.reduce((sum, call) => sum + call.usd, 0);
  return [
    h("strong", number ? `Step ${number}` : "Start"),
    h("span.grow.clipped", firstLine(about)),
    last("warned") && h("span.pill.warn", "Warning"),
    left.length > 0 && h("span.pill", `${left.length + 1} branches`),
    calls.length > 0 && h("span.quiet.lesser", dollars(usd)),
    (fate || last("step_ended")) && pill(fate || last("step_ended").result),
  ];
}

function leftBehind(run, chain) {
  const groups = bySteps(chain).reverse();
  const build = () =>
    h(
      "div.steps",
      groups.map((group) => stepView(run, groups.length === 1, true).draw(group)),
    );
  const [first] = chain;
  const leaving = run.events.find((event) => event.type === "retried" && event.seq > chain.at(-1).seq);
  const summary = [
    `A branch of ${count(groups.length, "step")}, begun ${moment(first.time)}`,
    first.type === "retried" && first.note && ` with your note “${firstLine(first.note)}”`,
    leaving && `. You left it ${moment(leaving.time)}`,
    leaving?.note && `, saying “${firstLine(leaving.note)}”`,
  ];
  return folded(h("span", summary), build, { look: "fold.branch" });
}
