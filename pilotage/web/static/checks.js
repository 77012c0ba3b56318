// What the checks show, and the controls for one that is running.

import { button, dialog, exact, field, h } from "./dom.js";

/** `rows` are a heading, a text and a look each. */
export function evidenceView(rows) {
  const row = ([heading, text, look]) => [h("dt", h(`span.pill.${look}`, heading)), h("dd", exact(text))];
  return rows.length > 0 && h("dl.evidence", { "aria-label": "Evidence" }, rows.map(row));
}

export function checkControls(run) {
  return h(
    "div.line.tools",
    button("Skip this check", () => run.send("skip"), "small"),
    button("Change the checks", () => changeChecks(run), "small"),
  );
}

function changeChecks(run) {
  const commands = h("textarea", { rows: 3, spellcheck: "false" }, (run.state.named_checks ?? []).join("\n"));
  const content = [
    field("Commands, one a line", commands),
    h("p.quiet", "They run outside the sandbox, for the rest of this run. With none, the checks are detected."),
  ];
  const send = () => {
    const named = commands.value.split("\n").filter((line) => line.trim());
    return run.send("steer", { options: { checks: named.length ? named : null } });
  };
  dialog("Change the checks", content, "Run these", send, { draft: `${run.id} checks`, holds: () => !run.state.ended });
}
