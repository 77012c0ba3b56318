// One finding: its claim, what its probe showed, and what a person can do with it.

import { diffRows, output } from "./code.js";
import { button, choice, dialog, exact, field, folded, h, notify } from "./dom.js";
import { pill } from "./format.js";

const LOOKS = { reproduced: "bad", refuted: "good", unchecked: "warn", fixed: "good" };

export const judge = (run, action, ids = [], fields = {}) => run.send("judge", { action, ids, ...fields });

/** If another branch is checked out, the server refuses, and the person is asked. */
export async function fix(run, ids) {
  const start = async (anyway) => (location.hash = `#/runs/${(await run.send("fix", { ids, anyway })).run}`);
  try {
    await start(false);
  } catch (error) {
    const problem = error.problem ?? error.message;
    if (!problem.startsWith("The review was of")) throw error;
    dialog("Fix on another branch?", h("p", problem), "Fix here", () => start(true));
  }
}

export function askAgain(run, title, action, ids) {
  const hint = h("textarea", { rows: 3, maxlength: 5000 });
  const send = () => judge(run, action, ids, { hint: hint.value });
  dialog(title, field("A hint for the model (optional)", hint), "Ask again", send, { draft: `${run.id} hint ${ids}` });
}

const mark = (word) => (LOOKS[word] ? h(`span.pill.${LOOKS[word]}`, word[0].toUpperCase() + word.slice(1)) : pill(word));

export const marks = ({ status, verification, refuted }) => [
  verification && mark(verification.result),
  status !== "open" && !refuted && mark(status),
];

/** `withCode` is for a finding that does not stand below its line. `unfolded` remembers whether its probe is shown. */
export function findingView(run, finding, { isLive, withCode, unfolded }) {
  const { id, severity, path, line, claim, evidence, fix: remedy, note, fix_run: fixRun, verification } = finding;
  return h(
    `article.finding.${severity}`,
    { "aria-label": `Finding ${id}`, "data-id": id, tabindex: -1 },
    h("div.line", pill(severity), h("code.grow.quiet.clipped", exact(withCode ? `${path}:${line}` : id)), marks(finding)),
    h("p", h("strong", claim)),
    withCode && finding.rows.length > 0 && h("div.quote", codeAround(finding)),
    evidence && h("p", evidence),
    remedy && h("p", h("span.quiet", "Suggested: "), remedy),
    verification && verificationView(run, finding, isLive, unfolded),
    (note || fixRun) && h("p.quiet", note, " ", fixRun && h("a", { href: `#/runs/${fixRun}` }, "See the fixing run")),
    isLive && h("div.line.wrap.acts", actions(run, finding)),
  );
}

function codeAround({ rows, line }) {
  const code = diffRows(rows);
  code.children[rows.findIndex((row) => row[1] === line)]?.classList.add("pointed");
  return code;
}

function verificationView(run, { id, verification }, isLive, unfolded) {
  const { result, reason, probe } = verification;
  const keep = async () => {
    await judge(run, "keep_probe", [id]);
    notify(`Wrote ${probe.path}.`);
  };
  const body = () => [
    h("p.label", exact(probe.path)),
    output(exact(probe.code)),
    h("p", h("code", "$ ", exact(probe.command))),
    ["new", "old"].map((side) => verification[side] && [h("p.label", `On the ${side} tree`), output(verification[side])]),
    isLive && result === "reproduced" && button("Keep as a test", keep, "small", { "aria-label": `Keep the probe of ${id}` }),
  ];
  const details = probe && folded("The probe and its output", body, { open: unfolded.get(id) });
  details?.addEventListener("toggle", () => unfolded.set(id, details.open));
  return [reason && h("p", h("span.quiet", "Probe: "), reason), details];
}

/** A finding that stands has the same buttons in the same places whatever its status, so a second tap does no harm. */
function actions(run, finding) {
  const ids = [finding.id];
  const act = (label, action, status) =>
    button(label, action, "small", {
      "aria-label": `${label} ${finding.id}`,
      "aria-pressed": status && String(finding.status === status),
    });
  if (!finding.stands) return act("Restore", () => judge(run, "restore", ids));
  return [
    act("Keep", () => judge(run, "keep", ids), "kept"),
    act("Defer", () => judge(run, "defer", ids), "deferred"),
    act("Discard", () => judge(run, "discard", ids)),
    act("Fix", () => fix(run, ids)),
    act("Edit", () => edit(run, finding)),
    (finding.unit || !finding.known) &&
      act("Recreate", () => askAgain(run, `Recreate finding ${finding.id}`, "recreate", ids)),
    (finding.known || finding.fix_run) && act("Mark fixed", () => judge(run, "resolve", ids)),
  ];
}

function edit(run, finding) {
  const text = (value) => h("textarea", { rows: 2, maxlength: 5000, value });
  const severity = choice({ high: "High", medium: "Medium", low: "Low" }, finding.severity);
  const inputs = { severity, claim: text(finding.claim), evidence: text(finding.evidence), fix: text(finding.fix) };
  const labels = { severity: "Severity", claim: "Claim", evidence: "Evidence", fix: "Suggested fix" };
  const content = Object.entries(inputs).map(([name, input]) => field(labels[name], input));
  const values = () => Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
  const save = () => judge(run, "edit", [finding.id], { fields: values() });
  dialog(`Edit finding ${finding.id}`, content, "Save and keep", save, { draft: `${run.id} finding ${finding.id}` });
}
