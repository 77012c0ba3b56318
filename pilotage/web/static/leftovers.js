// The lines that a refactoring could not prove and the files that it could not read, for the person to decide on.

import { diffRows } from "./code.js";
import { button, exact, fill, h, update } from "./dom.js";
import { count } from "./format.js";

/** `decided()` gives the fields of a `settle` command, or null. `draft` keeps each choice, and `changed` hears it. */
export function leftoverList({ sites, total, unread, can_decide: canDecide }, draft, changed = () => {}) {
  const [rest, accepted] = ["rest", "unread"].map((name) =>
    draft.keep(name, h("input", { type: "checkbox", onchange: changed })),
  );
  const chosen = (word) => sites.map((site) => site.number).filter((number) => draft.values[number] === word);
  const option = (input, label) => canDecide && h("div.pad", h("label.option", input, h("span", label)));

  function siteView(site) {
    const words = canDecide ? [site.suggestion && "Take", "Leave"].filter(Boolean) : [];
    const buttons = words.map((word) =>
      button(word, () => pick(word), "small", {
        "aria-label": `${word} leftover ${site.number}`,
        "aria-pressed": "false",
      }),
    );
    const about = h("span.grow", h("code", exact(`${site.path}:${site.line}`)), ` ${site.reason}`);
    const element = h("div.leftover", h("div.hunk-head", about, buttons), diffRows(site.rows));

    function pick(word) {
      draft.set(site.number, draft.values[site.number] === word ? undefined : word);
      draw();
      changed();
    }

    function draw() {
      const word = draft.values[site.number];
      buttons.forEach((each, at) => each.setAttribute("aria-pressed", words[at] === word));
      element.classList.toggle("left-out", word === "Leave");
    }

    draw();
    return element;
  }

  function decided() {
    const [take, leave] = [chosen("Take"), chosen("Leave")];
    const leavesRest = rest.checked && take.length + leave.length < total;
    const isEmpty = !take.length && !leave.length && !leavesRest && !accepted.checked;
    return isEmpty ? null : { take, leave, leave_rest: leavesRest, accept_unread: accepted.checked };
  }

  const head = (title, remark) => h("div.file-head", h("strong.grow", title), h("span.quiet.lesser", remark));
  const element = h(
    "div.leftovers",
    { role: "group", "aria-label": "Leftovers" },
    total > 0 && [
      head(`${count(total, "leftover")} in code`, "Not proven, so not changed. The most likely come first."),
      sites.map(siteView),
      total > sites.length && h("p.quiet.pad", `${total - sites.length} more follow once these are decided.`),
      total > 1 && option(rest, "Leave all the rest as they are"),
    ],
    unread.length > 0 && [
      head(`${count(unread.length, "file")} could not be read`, "Each may hold a use."),
      h("pre.pad", unread.join("\n")),
      option(accepted, "Do without these files"),
    ],
  );
  return { element, decided };
}

/** For a run that has come to rest with some open. */
export function leftoversView(run) {
  const element = h("div");

  function card(loose) {
    const draft = run.draft("leftovers");
    const label = () => (list.decided() ? "Go on" : "Check again");
    const list = leftoverList(loose, draft, () => fill(goOn, label()));
    const settle = (resume) => run.send("settle", { ...list.decided(), resume }).then(() => draft.clear());
    const goOn = button(label(), () => (list.decided() ? settle(true) : run.send("resume")), "primary");

    async function finish() {
      if (list.decided()) await settle(false);
      await run.send("resume", { options: { finish: true } });
    }

    const actions = h("div.actions", loose.total > 0 && button("Let a model decide", finish), goOn);
    return h(
      "section.card",
      { "aria-label": "Open leftovers" },
      list.element,
      loose.can_decide && run.isIdle && h("div.answer", actions),
    );
  }

  function draw() {
    const loose = !run.state.gate && run.state.loose_ends;
    element.hidden = !loose;
    update(element, [loose, run.isIdle], () => loose && card(loose));
  }

  return { element, draw };
}
