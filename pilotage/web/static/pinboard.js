// What a run is after, what it holds in mind, and what the checks say.

import { evidenceView } from "./checks.js";
import { output } from "./code.js";
import { button, exact, fill, folded, guarded, h, notify, update } from "./dom.js";
import { count, number, pill, status } from "./format.js";
import { WRITES } from "./feed.js";
import { processesView } from "./processes.js";
import { wordButtons, wordsView } from "./words.js";

const RECENT_GOALS = 8;
const TYPING_MS = 200;

const section = (title, ...content) => h("section", h("h2", title), content);
const list = (items, none) => (items.length ? h("ul", items) : h("p.quiet", none));

export function pinboardView(run) {
  const [objectives, todos, entries, checks] = Array.from({ length: 4 }, () => h("div"));
  const [words, adding] = [wordsView(run), finder(run)];
  const element = h(
    "aside.pinboard",
    { "aria-label": "Pinboard" },
    section("Objectives", objectives),
    processesView(run.signal),
    section("TODOs", todos),
    words.element,
    section("Memento", entries, adding),
    section("Checks and diagnostics", checks),
  );
  let loaded = null;

  async function drawMemento() {
    const version = run.version(
      "entry_added",
      "entry_pinned",
      "entry_dropped",
      "word_edited",
      "word_withdrawn",
      ...WRITES,
    );
    if (loaded === version) return;
    loaded = version;
    try {
      const found = await run.view("memento");
      if (loaded === version) update(entries, found, () => memento(run, found));
    } catch (error) {
      loaded = null;
      update(entries, error.message, () => h("p.alert.bad", error.message));
    }
  }

  function draw() {
    const { state } = run;
    const all = state.words.filter((word) => word.kind === "todo");
    const todo = (word) =>
      h("li.line", h("span.grow.said", word.text), word.is_done ? pill("done") : wordButtons(run, word));
    update(objectives, [state.task, state.standing, state.goals], () => aims(state));
    update(todos, all, () => list(all.map(todo), "There are none."));
    words.draw();
    adding.hidden = state.shared || state.only_looks;
    update(checks, [state.checks, state.evidence], () => [
      list(state.checks.map(check), "None has run yet."),
      evidenceView(state.evidence),
    ]);
    drawMemento();
  }

  return { element, draw };
}

function aims(state) {
  const aim = (label, text, mark, verdict) =>
    h(
      "li",
      h("div.line", h("span.label.grow", label), mark),
      h("p.aim", text),
      verdict && h("p.quiet.verdict", verdict),
    );
  const goal = ({ step, goal: text, result, verdict }) =>
    aim(`Goal of step ${step}`, text, result && pill(result), verdict);
  const earlier = state.goals.slice(0, -RECENT_GOALS);
  return h(
    "ul",
    aim("Task", state.task || state.title, status(state)),
    earlier.length > 0 &&
      h(
        "li",
        folded(count(earlier.length, "earlier goal"), () => h("ul", earlier.map(goal))),
      ),
    state.goals.slice(-RECENT_GOALS).map(goal),
  );
}

function check({ check: { command, folder }, status: result, detail }) {
  return h(
    "li",
    h("div.line", h("code.grow", exact(command), folder !== "." && ` (in ${folder})`), pill(result)),
    detail && output(detail),
  );
}

function memento(run, entries) {
  const total = entries.reduce((sum, entry) => sum + entry.tokens, 0);
  const row = ({ tag, pinned, tokens, places, stale, text }) => {
    const act = (label, name) =>
      button(label, () => run.send("curate", { action: label.toLowerCase(), target: tag }), "small", {
        "aria-label": `${label} ${tag}`,
        "data-name": `${name} ${tag}`,
      });
    const [weight, held] = [h("span"), [...places, ...stale.map((place) => `${place} (stale)`)]];
    weight.style.width = `${(100 * tokens) / (total || 1)}%`;
    return h(
      "li",
      h(
        "div.line",
        h("strong.grow", tag),
        pinned && h("span.pill.busy", "Pinned"),
        act(pinned ? "Unpin" : "Pin", "pin"),
        act("Drop", "drop"),
      ),
      h("p.quiet.verdict", held.slice(0, 3).join(", ") || text, held.length > 3 && ` and ${held.length - 3} more`),
      h("div.line", h("div.weight.grow", weight), h("span.quiet", count(tokens, "token"))),
    );
  };
  return [
    list(entries.map(row), "It is empty."),
    entries.length > 1 && h("p.quiet.total", `${number(total)} tokens in all`),
  ];
}

function finder(run) {
  const hits = h("div.hits", { "aria-live": "polite" });
  let timer = 0;

  async function add(target) {
    await run.send("curate", { action: "add", target });
    words.value = "";
    fill(hits);
  }

  async function search() {
    const asked = words.value.trim();
    const found = asked && (await run.view(`symbols?q=${encodeURIComponent(asked)}`));
    if (asked !== words.value.trim()) return;
    fill(
      hits,
      found &&
        (found.length
          ? found.map((target) => button(target, () => add(target), "hit"))
          : h("p.quiet", "No such name. Enter adds a path:10-20.")),
    );
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => search().catch((error) => notify(error)), TYPING_MS);
  }

  const label = "Add a symbol or a file";
  const words = h("input", {
    type: "search",
    required: true,
    maxlength: 200,
    "aria-label": label,
    placeholder: label,
    autocapitalize: "off",
    oninput,
  });
  return h("form.finder", { onsubmit: guarded(() => add(words.value.trim())) }, words, hits);
}
