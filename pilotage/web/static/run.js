// A run's page: its head, its tabs, and the pinboard beside them.

import { setTitle } from "./calls.js";
import { diffView } from "./diff.js";
import { button, dialog, field, fill, h, later, recheck, update } from "./dom.js";
import { cost, count, dollars, folder, moment, status, tokens } from "./format.js";
import { logView } from "./log.js";
import { modeButton } from "./modes.js";
import { pinboardView } from "./pinboard.js";
import { markPlace } from "./place.js";
import { undo } from "./retry.js";
import { reviewsView } from "./review.js";
import { Feed, WRITES } from "./feed.js";
import { timelineView } from "./timeline.js";

export function runPage(id, signal) {
  const run = new Feed(id, signal, draw);
  const pinboard = pinboardView(run);
  const views = { timeline: timelineView(run), changes: changesView(run), review: reviewsView(run), log: logView(run) };
  const [facts, controls, tabs, panel] = [
    h("div.facts"),
    h("div.controls"),
    h("nav.tabs", { "aria-label": "Views" }),
    h("div.panel"),
  ];
  const element = h("div.run", { hidden: true }, h("div.head", facts, controls), tabs, panel, pinboard.element);
  const places = new Map();
  let asked = "";

  function draw() {
    const { state } = run;
    if (!state) return;
    const usual = state.kind === "review" && run.version("review_ready") ? "review" : "timeline";
    const tab = Object.hasOwn(views, asked) || asked === "pinboard" ? asked : usual;
    const view = views[tab] ?? views.timeline;
    const left = element.dataset.tab;
    if (left && left !== tab) places.set(left, markPlace(panel));
    setTitle(state.title.slice(0, 60));
    recheck(id, state.status, state.at_work, state.gate?.gate);
    fill(document.getElementById("root"), folder(state.root));
    Object.assign(element, { hidden: false }).dataset.tab = tab;
    update(facts, [state.head, state.at_work], () => factsOf(state));
    update(controls, [state.status, state.at_work, state.ended, state.mode, state.undone_by_step], () =>
      controlsOf(run),
    );
    const links = tabsOf(run);
    update(tabs, [tab, links], () => links.map((each) => link(id, tab, ...each)));
    if (panel.firstChild !== view.element) panel.replaceChildren(view.element);
    view.draw();
    pinboard.draw();
    if (left && left !== tab) (places.get(tab) ?? showTop)();
  }

  function showTop() {
    scrollTo(0, Math.min(scrollY, facts.parentNode.getBoundingClientRect().bottom + scrollY));
  }

  function show(tab) {
    asked = tab;
    draw();
  }

  return { element, ended: run.ended, show };
}

function tabsOf(run) {
  const { state } = run;
  return [
    ["timeline", "Timeline", state.status === "waiting" && "!"],
    !["review", "check"].includes(state.kind) && ["changes", "Changes", state.files.length],
    ["review", "flow"].includes(state.kind) && ["review", "Review"],
    ["log", "Log", run.calls.length],
    ["pinboard", "Pinboard", Object.keys(state.todos).length],
  ].filter(Boolean);
}

function link(id, current, tab, name, badge) {
  const mark =
    badge === "!"
      ? h("span.dot", { role: "img", "aria-label": "needs you" })
      : Boolean(badge) && h("span.badge", badge);
  return h(
    `a.to-${tab}`,
    { href: `#/runs/${id}/${tab}`, "data-name": tab, "aria-current": tab === current && "page" },
    name,
    mark,
  );
}

function factsOf(state) {
  const figures = [
    h("strong", cost(state), state.budget !== null && ` of ${dollars(state.budget)}`),
    `${tokens(state)} tokens`,
    state.steps > 0 && count(state.steps, "step"),
  ];
  const laps = state.iterations > 1 && count(state.iterations, "iteration");
  const lesser = [laps, moment(state.started), h("code", state.run)].map((each) => each && h("span.lesser", each));
  return [
    h("h1", state.title),
    h(
      "p.figures",
      status(state),
      figures.filter(Boolean).map((each) => h("span", each)),
      lesser,
    ),
  ];
}

function controlsOf(run) {
  const { state } = run;
  const steps = Object.values(state.undone_by_step);
  const isUndone = steps.every(Boolean);
  return [
    !state.ended && !["review", "check"].includes(state.kind) && modeButton(run),
    state.at_work && button("Pause", () => run.send("pause")),
    !state.at_work && steps.length > 0 && button(isUndone ? "Put back" : "Undo", () => undo(run, null, isUndone)),
    !state.at_work && ["open", "stopped"].includes(state.status) && button("Resume", () => resume(run), "primary"),
  ];
}

function resume(run) {
  if (!run.state.out_of_budget) return run.send("resume");
  const budget = h("input", { type: "number", min: 0, step: "any", required: true, value: run.state.budget ?? "" });
  const content = [h("p", `It has cost ${cost(run.state)} so far.`), field("Budget for the whole run, in $", budget)];
  return dialog("Raise the budget", content, "Resume", () =>
    run.send("resume", { options: { budget: Number(budget.value) } }),
  );
}

function changesView(run) {
  const element = h("section", { "aria-label": "All changes so far" });
  const build = (files) =>
    files.length ? h("div.card", diffView(files).element) : h("p.card.empty", "This run has changed no file.");
  return { element, draw: () => update(element, run.version(...WRITES), () => later(() => run.view("diff"), build)) };
}
