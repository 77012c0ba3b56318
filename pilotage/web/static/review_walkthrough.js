// The walkthrough: a change's units, group by group, each finding below its line.

import { diffRows } from "./code.js";
import { button, exact, folded, h, update } from "./dom.js";
import { count, pill } from "./format.js";
import { findingView, judge } from "./review_findings.js";

// A change of no more units is shown all at once.
const ALL_AT_ONCE = 5;
const MOST_UNFOLDED = 25;

export function walkthroughView(run) {
  const [head, contents, page] = [h("div.line"), h("nav.entries", { "aria-label": "Groups" }), h("div.stack")];
  const element = h("div.stack.walkthrough", head, contents, page);
  const [unfolded, drawn] = [new Map(), new Map()];
  let [review, isLive, current] = [null, false, null];

  const unitsOf = (group) => group.units.map((id) => review.units.find((unit) => unit.id === id));
  const openIn = (group) => unitsOf(group).filter((unit) => !unit.accepted);
  const findingsIn = (ids) => review.findings.filter((finding) => finding.stands && ids.includes(finding.unit));
  const isPaged = () => review.groups.length > 1 && review.units.length > ALL_AT_ONCE;
  const place = () => `group ${run.id} ${review.label}`;

  /** An element that lasts, and is filled anew only when its own data changes. So the reader's place is kept. */
  function part(key, tag, data, build) {
    if (!drawn.has(key)) drawn.set(key, h(tag));
    update(drawn.get(key), data, build);
    return drawn.get(key);
  }

  function draw(latest = review, live = isLive) {
    [review, isLive] = [latest, live];
    current ??= Number(sessionStorage.getItem(place()) ?? Math.max(review.groups.findIndex((each) => openIn(each).length), 0));
    current = Math.min(current, review.groups.length - 1);
    const accepted = review.units.map((unit) => unit.accepted);
    const shown = isPaged() ? [current] : [...review.groups.keys()];
    const groups = shown.map(groupView);
    update(head, [accepted, isLive], heading);
    contents.hidden = !isPaged();
    update(contents, [accepted, review.findings, current], () => isPaged() && review.groups.map(entry));
    update(page, shown, () => groups);
  }

  function heading() {
    if (!review.units.length) {
      return run.state.kind === "review" && !review.notice && h("p.quiet", "Nothing is new since you last accepted.");
    }
    const isOpen = review.units.some((unit) => !unit.accepted);
    return [
      h("h3.grow", count(review.units.length, "unit"), isPaged() && ` in ${review.groups.length} groups`),
      isLive && isOpen && button("Accept all", () => judge(run, "accept"), "small"),
      isLive && !isOpen && button("Undo all", () => judge(run, "unaccept"), "small"),
    ];
  }

  function turnTo(at) {
    current = at;
    sessionStorage.setItem(place(), at);
    draw();
    page.scrollIntoView({ block: "start" });
    page.querySelector("h3").focus({ preventScroll: true });
  }

  const marks = (group) => [
    group.risks.length > 0 && h("span.pill.warn", "Risky"),
    group.mechanical && pill("mechanical"),
    !openIn(group).length && pill("accepted"),
  ];

  function entry(group, at) {
    const found = findingsIn(group.units).length;
    const sizes = [count(group.units.length, "unit"), found && count(found, "finding")].filter(Boolean).join(", ");
    return h(
      "button.plain.entry",
      { type: "button", onclick: () => turnTo(at), "aria-current": at === current && "step", "data-name": `group ${at}` },
      h("span.quiet.number", at + 1),
      h("span.grow", group.title, " ", h("span.quiet.sizes", sizes)),
      marks(group),
    );
  }

  function groupView(at) {
    const [group, isLast] = [review.groups[at], at === review.groups.length - 1];
    const open = openIn(group).map((unit) => unit.id);
    const about = part(`about ${at}`, "div.about", [group, open], () =>
      group.title && review.units.length > 1 && [
        isPaged() && h("p.label", `Group ${at + 1} of ${review.groups.length}`),
        h("div.line", h("h3.grow", { tabindex: -1 }, group.title), marks(group)),
        [group.what, group.why].map((line) => line && h("p", line)),
        group.risks.length > 0 && h("p.alert.warn", group.risks.join(" ")),
      ],
    );
    const acceptAndGoOn = async () => {
      await judge(run, "accept", open);
      if (!isLast) turnTo(at + 1);
    };
    const pager = part(`pager ${at}`, "div.actions", [open, isLive], () =>
      isPaged() && [
        at > 0 && button("Back", () => turnTo(at - 1)),
        !isLast && button("Next", () => turnTo(at + 1)),
        isLive && open.length > 0 && button(isLast ? "Accept group" : "Accept and go on", acceptAndGoOn, "primary"),
      ],
    );
    const units = unitsOf(group).map((unit) =>
      part(unit.id, "div.section", [unit.accepted, findingsIn([unit.id]), isLive, unfolded.get(`show ${unit.id}`)], () => unitView(unit, group.units.length > MOST_UNFOLDED)),
    );
    return part(`group ${at}`, "section.stack.group", at, () => [about, h("div.sections", units), pager]);
  }

  function unitView(unit, isCrowded) {
    const found = findingsIn([unit.id]);
    const card = (withCode) => (finding) => findingView(run, finding, { isLive, withCode, unfolded });
    const isAt = (finding, { path, rows }) => finding.path === path && rows.some((row) => row[1] === finding.line);
    const others = (label, excerpts) => excerpts.length > 0 && folded(label, () => excerpts.map((each) => excerpt(each)));
    const [label, action] = unit.accepted ? ["Undo accept", "unaccept"] : ["Accept", "accept"];
    const body = () => [
      unit.returned && h("p.alert.warn", unit.returned),
      unit.unnoticed.length > 0 && h("p.alert.warn", `No test notices ${unit.unnoticed.join(", ")}.`),
      unit.changes.map((each) =>
        excerpt(each, found.filter((one) => unit.changes.find((change) => isAt(one, change)) === each), card(false)),
      ),
      found.filter((finding) => !unit.changes.some((each) => isAt(finding, each))).map(card(true)),
      others(count(unit.callers.length + unit.more_callers, "caller"), unit.callers),
      others(`${count(unit.uses.length, "definition")} that it uses`, unit.uses),
      isLive && button(label, () => judge(run, action, [unit.id]), "small", { "aria-label": `${label} ${unit.id}` }),
    ];
    const key = `${unit.id} ${unit.accepted}`;
    const open = unfolded.get(key) ?? (found.length > 0 || !(unit.accepted || unit.mechanical || isCrowded));
    const summary = [h("span.grow", unit.title), pill(unit.accepted ? "accepted" : unit.mark)];
    const details = folded(summary, body, { open, look: "fold.section" });
    details.addEventListener("toggle", () => unfolded.set(key, details.open));
    return details;
  }

  /** Turns to a unit's group, and unfolds the unit. */
  function reveal(id) {
    const unit = review.units.find((each) => each.id === id);
    if (!unit) return;
    unfolded.set(`${id} ${unit.accepted}`, true).set(`show ${id}`, performance.now());
    if (isPaged()) turnTo(review.groups.findIndex((group) => group.units.includes(id)));
    else draw();
  }

  return { element, draw, reveal };
}

/** Its rows are cut below each line that has findings, and those stand in the gap. */
function excerpt({ path, name, rows }, findings = [], card = null) {
  const parts = [];
  let from = 0;
  rows.forEach((row, at) => {
    const here = findings.filter((finding) => finding.line === row[1]);
    if (!here.length) return;
    parts.push(diffRows(rows.slice(from, at + 1)), here.map(card));
    from = at + 1;
  });
  const rest = from < rows.length && diffRows(rows.slice(from));
  return h("div.framed", h("div.file-head", h("code", exact(path), name && ` · ${name}`)), parts, rest);
}
