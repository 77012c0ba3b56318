// The first page: starting a run, what was spent, and the list of runs.

import { get, post, repeat } from "./api.js";
import { setTitle } from "./calls.js";
import { button, choice, editor, field, fill, guarded, h, recheck, update } from "./dom.js";
import { Draft } from "./drafts.js";
import { capital, cost, count, dollars, folder, heldBy, moment, status, tokens } from "./format.js";
import { messageBox } from "./message.js";
import { modeName } from "./modes.js";

const PAGE = 50;

export function homePage(signal) {
  const [start, spend, list] = [h("section.card.start"), h("section.card.spend"), h("section.runs")];
  const blocked = h("div.blocked");
  let limit = PAGE;

  async function refresh() {
    const overview = await get(`runs?limit=${limit}`);
    if (signal.aborted) return;
    const { root, rows, total, days, flows, run_at_work: atWork, has_more: hasMore } = overview;
    setTitle("");
    recheck(atWork);
    fill(document.getElementById("root"), folder(root));
    update(start, [flows, overview.mode], () => [starter(overview), blocked]);
    update(blocked, atWork, () => atWork && heldBy(atWork));
    start.querySelector("button.primary").disabled = Boolean(atWork);
    update(spend, days, () => chart(days));
    update(list, [rows, total], () => [
      h("h2", "Runs ", h("span.quiet", total || "")),
      total ? table(rows) : h("p.card.empty", "No runs yet. Start one here or in a terminal."),
      hasMore && button("Show more", () => ((limit += PAGE), refresh())),
    ]);
  }

  return {
    element: h("div.overview", h("h1.unshown", "Runs"), start, spend, list),
    ended: repeat(signal, 1500, refresh),
  };
}

function starter({ root, flows, modes, mode: usual }) {
  const draft = new Draft(`start ${root}`);
  const box = messageBox("Task", draft);
  const task = box.text;
  const named = Object.entries(flows).map(([name, labels]) => [name, `${name}: ${labels.join(" → ")}`]);
  const flow = choice({ ...Object.fromEntries(named), "": "One of my own" });
  const toml = editor("", "The workflow, as TOML");
  const mode = choice(Object.fromEntries(modes.map((each) => [each, modeName(each)])), usual);
  const base = h("input", { placeholder: "HEAD", autocapitalize: "off" });
  const scope = choice({ tree: "The working tree", staged: "What is staged" });
  const judge = choice({
    model: "The model and I",
    verify: "The model, with probes and checks",
    none: "Only I, at no cost",
  });
  const budget = h("input", { type: "number", min: 0, step: "any", placeholder: "As in my settings" });
  const hints = {
    task: "What do you want done?",
    review: "What is the change meant to do? (optional)",
    workflow: "What is the workflow to work on?",
  };
  const kinds = Object.keys(hints).map((value, at) => h("input", { type: "radio", name: "kind", value, checked: !at }));
  const kind = () => kinds.find((each) => each.checked).value;
  for (const [name, control] of Object.entries({ flow, toml, mode, base, scope, judge, budget }))
    draft.keep(name, control);
  for (const radio of kinds) draft.keep("kind", radio);
  const parts = [
    [field("Workflow", flow), () => kind() === "workflow"],
    [field("The workflow, as TOML", toml), () => kind() === "workflow" && !flow.value],
    ...[field("Changes", scope), field("Since", base), field("Reviewed by", judge)].map((each) => [
      each,
      () => kind() === "review",
    ]),
    [field("Mode", mode), () => kind() !== "review"],
    [field("Budget in $", budget), () => true],
  ];

  function arrange() {
    for (const [part, isShown] of parts) part.hidden = !isShown();
    box.extras.hidden = kind() !== "task";
    task.placeholder = hints[kind()];
  }

  async function submit() {
    const options = {
      mode: mode.value === usual ? undefined : mode.value,
      budget: budget.value ? Number(budget.value) : undefined,
    };
    if (kind() === "task") return void (await box.send({ options }));
    const review = { base: base.value.trim(), staged: scope.value === "staged", with_model: judge.value !== "none" };
    review.verify = judge.value === "verify";
    const extra = { review: { review }, workflow: { flow: flow.value || toml.value || " " } }[kind()];
    const { run } = await post({ type: "start", task: task.value, options, ...extra });
    draft.clear();
    location.hash = `#/runs/${run}`;
  }

  const switcher = h(
    "div.segments",
    { role: "radiogroup", "aria-label": "Kind of run" },
    kinds.map((each) => h("label", each, capital(each.value))),
  );
  const form = h(
    "form.stack",
    { onchange: arrange, onsubmit: guarded(submit) },
    h("div.line", h("h2.grow", "New run"), switcher),
    task,
    box.extras,
    h(
      "div.options",
      parts.map(([part]) => part),
      h("button.primary", "Start"),
    ),
  );
  for (const [part] of parts.slice(0, 2)) part.classList.add("wide");
  arrange();
  return form;
}

function chart(days) {
  const sum = (name) => days.reduce((total, day) => total + day[name], 0);
  const most = Math.max(...days.map((day) => day.known_usd));
  const name = ({ day }) => new Date(`${day}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });
  const bars = days.map((day) => {
    const [bar, label] = [h("span"), `${name(day)}: ${cost(day)}, ${tokens(day)} tokens`];
    bar.style.height = `${most ? (100 * day.known_usd) / most : 0}%`;
    return h("div", { role: "img", "aria-label": label, title: label }, bar);
  });
  const unpriced = sum("unpriced_calls") ? `, ${sum("unpriced_calls")} of unknown cost` : "";
  return [
    h("h2", `Spend in ${days.length} days`),
    h(
      "p",
      h("strong.figure", dollars(sum("known_usd"))),
      h("span.quiet", ` ${count(sum("calls"), "model call")}${unpriced}`),
    ),
    h("p.axis", most ? `Highest day: ${dollars(most)}` : ""),
    h("div.bars", bars),
    h("p.axis", h("span", name(days[0])), h("span", "Today")),
  ];
}

function table(runs) {
  const figure = (text, unit = "") => h("td.amount", { "data-unit": unit }, text);
  const row = (run) =>
    h(
      "tr",
      h("td.state", status(run)),
      h(
        "td.title",
        h("a", { href: `#/runs/${run.run}` }, run.title),
        run.latest && h("p.quiet.clipped", `↳ ${run.latest}`),
      ),
      figure(cost(run)),
      figure(tokens(run), " tokens"),
      figure(run.steps, run.steps === 1 ? " step" : " steps"),
      figure(run.messages, run.messages === 1 ? " message" : " messages"),
      h("td.amount.when", moment(run.started)),
    );
  const heads = ["State", "Task", "Cost", "Tokens", "Steps", "Messages", "Started"];
  const head = h(
    "tr",
    heads.map((name, at) => h(at > 1 ? "th.amount" : "th", name)),
  );
  return h("div.card", h("table", h("thead", head), h("tbody", runs.map(row))));
}
