// A run's steps, the newest first, below whatever it needs from the person right now.

import { checkControls, evidenceView } from "./checks.js";
import { markdown } from "./code.js";
import { button, folded, guarded, h, keepingFocus, update } from "./dom.js";
import { capital, count, dollars, firstLine, pill } from "./format.js";
import { gateView } from "./gate.js";
import { leftoversView } from "./leftovers.js";
import { retryStep, undo } from "./retry.js";
import { rowOf } from "./rows.js";
import { unsentView } from "./unsent.js";

const MOST_ROWS = 200;
const OUTCOMES = {
  done: "Done",
  unverified: "Changed but unverified",
  failed: "Not done",
  undone: "Undone",
  stopped: "Stopped",
};
const VERDICTS = { done: "Verified", unverified: "Unverified", failed: "Failed" };

export function timelineView(run) {
  const [gate, now, steps, box] = [gateView(run), h("div", { role: "status" }), h("div.steps"), steeringBox(run)];
  const [controls, answer, known] = [h("div"), h("div"), new Map()];
  const [leftovers, unsent] = [leftoversView(run), unsentView(run)];

  function draw() {
    const { state, pulse } = run;
    gate.draw();
    leftovers.draw();
    unsent.draw();
    update(now, [state.status, state.at_work, state.summary, state.trouble, state.checking, pulse.activity], () =>
      outlook(state, pulse),
    );
    const arriving = state.at_work && pulse.answer;
    update(answer, arriving, () => arriving && h("div.card.pad.arriving", markdown(arriving)));
    const isChecking = Boolean(state.at_work && state.checking);
    update(controls, isChecking, () => isChecking && checkControls(run));
    box.hidden = state.ended || state.kind === "check";
    const groups = grouped(run);
    const wanted = groups.map((group) => {
      if (!known.has(group.key)) known.set(group.key, stepView(run, group === groups.at(-1)));
      return known.get(group.key).draw(group);
    });
    keepingFocus(steps, () => arrange(steps, wanted.reverse()));
  }

  const parts = [now, answer, controls, unsent.element, gate.element, leftovers.element, box, h("h2.unshown", "Steps"), steps];
  return { element: h("div.stack", parts), draw };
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

function outlook(state, pulse) {
  if (state.at_work) {
    const activity = pulse.activity || (state.checking ? `check: ${state.checking}` : "at work");
    return h("p.card.working", capital(activity));
  }
  if (state.trouble) return h("p.alert.bad", state.trouble);
  if (state.status === "open")
    return h("p.card.pad", "Nothing is at work on this run. Resume to go on from where it stands.");
  return (
    state.status !== "waiting" &&
    h(
      `div.card.outcome.${state.status}`,
      h("h2", (state.kind === "check" && VERDICTS[state.status]) || OUTCOMES[state.status]),
      markdown(state.summary),
      state.ended && state.status !== "undone" && evidenceView(state.evidence),
    )
  );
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
    await run.send("steer", { [submitter.value]: text.value });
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
    const isUndone = isLeft ? undefined : run.state.undone_by_step[group.number];
    const canRetry =
      group.number > 0 &&
      !["review", "check"].includes(run.state.kind) &&
      (!isLeft || group.events.some((each) => each.type === "model_called"));
    update(
      tools,
      [run.state.at_work, isUndone, canRetry],
      () =>
        !run.state.at_work && [
          canRetry && button("Retry from here", () => retryStep(run, group, isLeft), "small"),
          isUndone !== undefined &&
            button(
              isUndone ? "Put this step back" : "Undo this step",
              () => undo(run, group.number, isUndone),
              "small",
            ),
        ],
    );
  }

  function draw(latest) {
    group = latest;
    update(head, [group.events.at(-1).seq, group.left.length], () => heading(group));
    drawBody();
    return element;
  }

  return { draw };
}

function heading({ number, events, left }) {
  const last = (type) => events.findLast((event) => event.type === type);
  const calls = events.filter((event) => event.type === "model_called");
  const tools = new Set(events.filter((event) => event.type === "tool_called").map((event) => event.tool));
  const about = last("stage_began")?.label ?? last("intent_set")?.text ?? [...tools].join(", ");
  const usd = calls.some((call) => call.usd === null) ? null : calls.reduce((sum, call) => sum + call.usd, 0);
  return [
    h("strong", number ? `Step ${number}` : "Start"),
    h("span.grow.clipped", firstLine(about)),
    last("warned") && h("span.pill.warn", "Warning"),
    left.length > 0 && h("span.pill", `${left.length + 1} branches`),
    calls.length > 0 && h("span.quiet.lesser", dollars(usd)),
    last("step_ended") && pill(last("step_ended").result),
  ];
}

function leftBehind(run, chain) {
  const groups = bySteps(chain).reverse();
  const build = () =>
    h(
      "div.steps",
      groups.map((group) => stepView(run, groups.length === 1, true).draw(group)),
    );
  return folded(`A branch left behind by a retry: ${count(groups.length, "step")}`, build, { look: "fold.branch" });
}
