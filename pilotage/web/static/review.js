// Reviews: the analysis, what the checks show, a list of the findings, and the walkthrough of the change.

import { post } from "./api.js";
import { evidenceView } from "./checks.js";
import { markdown, output } from "./code.js";
import { button, exact, folded, h, update } from "./dom.js";
import { count, dollars, pill, tokens } from "./format.js";
import { askAgain, findingView, fix, judge, marks } from "./review_findings.js";
import { walkthroughView } from "./review_walkthrough.js";

/** All of a run's reviews, the newest first; `atGate`, only the one that waits. */
export function reviewsView(run, atGate = false) {
  const element = h("div.stack");
  const views = [];
  let loaded = null;

  async function draw() {
    const version = run.version(
      "review_ready",
      "findings_changed",
      "units_accepted",
      "gate_opened",
      "gate_answered",
      "stage_began",
    );
    if (loaded === version) return;
    loaded = version;
    try {
      const reviews = (await run.view("reviews")).slice(atGate ? -1 : 0).reverse();
      if (loaded !== version) return;
      update(element, [reviews.length, run.version("review_ready")], () => {
        views.splice(0, Infinity, ...reviews.map(() => reviewView(run, atGate)));
        return views.length ? views.map((view) => view.element) : h("p.card.empty", "No review is ready yet.");
      });
      reviews.forEach((review, at) => views[at].draw(review, !at));
    } catch (error) {
      loaded = null;
      update(element, error.message, () => h("p.alert.bad", error.message));
    }
  }

  return { element, draw };
}

function reviewView(run, atGate) {
  const [head, summary, outside, closed, foot] = Array.from({ length: 5 }, () => h("div.stack"));
  const walkthrough = walkthroughView(run);
  const element = h(atGate ? "div.review" : "div.card.review", head, summary, walkthrough.element, outside, closed, foot);
  const unfolded = new Map();

  function show(finding) {
    walkthrough.reveal(finding.unit);
    const card = element.querySelector(`.finding[data-id="${finding.id}"]`);
    card?.scrollIntoView({ block: "center" });
    card?.focus({ preventScroll: true });
  }

  /** Only the latest review of a run `isLive`, and can be acted on. */
  function draw(review, isLive) {
    const waits = !atGate && isLive && run.state.gate?.kind === "review";
    const card = (finding) => findingView(run, finding, { isLive, withCode: true, unfolded });
    const standing = review.findings.filter((finding) => finding.stands);
    const loose = standing.filter((finding) => !finding.unit);
    update(head, [review.answer, waits], () => heading(run, review, waits));
    update(summary, [review.findings, isLive], () => summaryOf(run, review, isLive, show));
    walkthrough.draw(review, isLive);
    update(outside, [loose, isLive], () => [
      loose.length > 0 && review.units.length > 0 && h("h3", "Outside the open units"),
      loose.map(card),
    ]);
    update(closed, [review.findings, isLive], () => closedOf(review, card, unfolded));
    update(foot, [standing, isLive], () => isLive && nextSteps(run, review, standing));
  }

  return { element, draw };
}

function heading(run, review, waits) {
  const { label, answer, prompt, analysis, error } = review;
  return [
    h(
      "div.line",
      h("h2.grow", label || "Review"),
      h("span.quiet", `${tokens(review)} tokens · ${dollars(review.usd)}`),
      answer && pill(answer.approved ? "done" : "rejected"),
    ),
    waits &&
      h(
        "p.alert.warn",
        "The workflow waits for you. ",
        h("a", { href: `#/runs/${run.id}/timeline` }, "Add notes and go on"),
      ),
    error && h("p.alert.bad", `The review failed, so nothing was checked. ${error}`),
    prompt && folded("Prompt", () => output(prompt), { open: Boolean(answer) }),
    analysis.length > 0 && markdown(analysis),
    answer && h("div", h("p.label", "Your notes"), h("p.asked", answer.note || "None.")),
  ];
}

/** A review that failed, or had nothing to look at, does not say that it found nothing. */
function summaryOf(run, review, isLive, show) {
  const standing = review.findings.filter((finding) => finding.stands);
  const hasModel = run.version("models_chosen") > 0;
  const hasLooked = hasModel && !review.error && !review.notice && (review.label || review.units.length > 0);
  const title = standing.length ? count(standing.length, "finding") : hasLooked && "No findings";
  const bulk = [
    standing.length > 0 && [
      button("Keep all", () => judge(run, "keep"), "small"),
      button("Discard all", () => judge(run, "discard"), "small"),
    ],
    hasModel &&
      (review.label || review.units.length > 0) && [
        button("Recreate all", () => askAgain(run, "Recreate the open findings", "recreate"), "small"),
        button("Restart from the task", () => askAgain(run, "Set them aside, and judge by the task", "restart"), "small"),
      ],
  ];
  const row = (finding) =>
    h(
      "button.plain.entry",
      { type: "button", onclick: () => show(finding), "aria-label": `Show ${finding.id}` },
      pill(finding.severity),
      h("span.grow.claim", finding.claim),
      marks(finding),
    );
  return [
    review.notice && h("p.alert.warn", review.notice),
    (review.evidence.length > 0 || review.gaps.length > 0) && [
      h("h3", "Checks"),
      evidenceView(review.evidence),
      review.gaps.map((gap) => h("p.alert.warn", gap)),
    ],
    h("div.line.wrap", title && h("h3.grow", title), isLive && h("div.line.wrap.bulk", bulk)),
    standing.length > 0 && review.units.length > 1 && h("div.entries", standing.map(row)),
  ];
}

function closedOf(review, card, unfolded) {
  const fold = (label, build, open = false) => {
    const details = folded(label, build, { open: unfolded.get(label.replace(/^\d+/, "")) ?? open });
    details.addEventListener("toggle", () => unfolded.set(label.replace(/^\d+/, ""), details.open));
    return details;
  };
  const kinds = Object.groupBy(
    review.findings.filter((finding) => !finding.stands),
    (finding) => (finding.refuted ? "refuted" : finding.status),
  );
  return [
    Object.entries(kinds).map(([kind, some]) =>
      fold(`${some.length} ${kind}`, () => h("div.stack", some.map(card)), kind === "fixed"),
    ),
    review.skipped.length > 0 &&
      fold(`${review.skipped.length} not reviewed`, () =>
        review.skipped.map(({ path, reason }) => h("p", h("code", exact(path)), `: ${reason}`)),
      ),
    review.elsewhere > 0 &&
      h("p.quiet", `${count(review.elsewhere, "open finding")} in code that is not under review, as on another branch.`),
    review.dropped > 0 &&
      h("p.quiet", `${count(review.dropped, "finding")} pointed at no real line, and went unshown.`),
  ];
}

function nextSteps(run, { again, better_base: base, accepted_before: accepted }, standing) {
  const start = (label, scope, look = "small") => {
    const send = () => post({ ...again, review: { ...again.review, accepted: false, ...scope } });
    return again && button(label, async () => (location.hash = `#/runs/${(await send()).run}`), look);
  };
  const isUnverified = standing.some((finding) => !finding.verification);
  return h(
    "div.line.wrap.next",
    standing.some((finding) => finding.status === "kept") && button("Fix those kept", () => fix(run, []), "small.primary"),
    base && start(`Review all since ${base}`, { base }, "small.primary"),
    isUnverified && start("Verify the findings", { verify: true, with_model: true }),
    accepted > 0 && start(`Show ${count(accepted, "accepted change")}`, { accepted: true }),
    start("Review again", {}),
  );
}
