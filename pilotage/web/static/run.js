// A run's page: its head, its tabs, and the pinboard beside them.

import { setTitle } from "./calls.js";
import { changesView } from "./changes.js";
import { commit } from "./conversation.js";
import { button, fill, h, recheck, update } from "./dom.js";
import { cost, count, dollars, folder, moment, status, tokens } from "./format.js";
import { logView } from "./log.js";
import { modeButton } from "./modes.js";
import { pinboardView } from "./pinboard.js";
import { markPlace } from "./place.js";
import { resume } from "./resume.js";
import { reviewsView } from "./review.js";
import { Feed } from "./feed.js";
import { timelineView } from "./timeline.js";
import { undoButtons, undoLatest } from "./undo.js";

export function runPage(id, signal) {
  const run = new Feed(id, signal, draw);
  const pinboard = pinboardView(run);
  const views = {
    timeline: timelineView(run),
    changes: changesView(run, false),
    all_changes: changesView(run, true),
    review: reviewsView(run),
    log: logView(run),
  };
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
    recheck(id, state.status, run.isIdle, state.gate?.gate);
    fill(document.getElementById("root"), folder(state.root));
    Object.assign(element, { hidden: false }).dataset.tab = tab;
    update(facts, [state.head, state.at_work, state.conversation], () => factsOf(state));
    const offered = controlsOf(run).flat(Infinity).filter(Boolean);
    update(
      controls,
      offered.map((control) => control.textContent),
      () => offered,
    );
    const links = tabsOf(run);
    update(tabs, [tab, links], () => links.map((each) => link(id, tab.replace("all_", ""), ...each)));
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
  const changes = state.files.length === 0 && state.conversation.to_undo ? "all_changes" : "changes";
  return [
    ["timeline", "Timeline", state.status === "waiting" && "!"],
    !state.only_looks && [changes, "Changes", state.files.length],
    ["review", "flow"].includes(state.kind) && ["review", "Review"],
    ["log", "Log", run.calls.length],
    ["pinboard", "Pinboard", Object.keys(state.todos).length],
  ].filter(Boolean);
}

function link(id, current, view, name, badge) {
  const tab = view.replace("all_", "");
  const mark =
    badge === "!"
      ? h("span.dot", { role: "img", "aria-label": "needs you" })
      : Boolean(badge) && h("span.badge", badge);
  return h(
    `a.to-${tab}`,
    { href: `#/runs/${id}/${view}`, "data-name": tab, "aria-current": tab === current && "page" },
    name,
    mark,
  );
}

function factsOf(state) {
  const { number, length } = state.conversation;
  const figures = [
    h("strong", cost(state), state.budget !== null && ` of ${dollars(state.budget)}`),
    `${tokens(state)} tokens`,
    length > 1 && `Message ${number} of ${length}, ${cost(state.conversation)} in all`,
  ];
  const laps = state.iterations > 1 && count(state.iterations, "iteration");
  const lesser = [state.steps > 0 && count(state.steps, "step"), laps, moment(state.started), h("code", state.run)].map(
    (each) => each && h("span.lesser", each),
  );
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
  const { to_undo: toUndo, can_commit: canCommit, latest } = state.conversation;
  const canResume = run.isIdle && !state.ended && state.actions.includes("resume") && state.status !== "waiting";
  const undoesEarlier = latest === run.id && toUndo && toUndo.run !== run.id;
  return [
    !state.ended && !state.only_looks && modeButton(run),
    state.at_work && state.actions.includes("pause") && button("Pause", () => run.send("pause")),
    run.isIdle && [
      undoButtons(run, null, [state.actions.includes("redo") ? "Undo the rest" : "Undo", "Put back"]),
      undoesEarlier && state.ended && button(`Undo message ${toUndo.number}`, () => undoLatest(run)),
      canCommit && state.ended && button("Commit", () => commit(run)),
    ],
    canResume && button("Resume", () => resume(run), "primary"),
  ];
}
