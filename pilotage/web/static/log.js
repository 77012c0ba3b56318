// The model log: every exchange as it was sent and received.

import { output } from "./code.js";
import { button, folded, h, later } from "./dom.js";
import { callFigures, capital, moment } from "./format.js";
import { retryCall } from "./retry.js";

export function logView(run) {
  const [list, empty] = [h("div.card.calls"), h("p.card.empty", "This run has called no model.")];
  const marks = [];

  function draw() {
    for (const call of run.calls.slice(marks.length)) {
      marks.push(h("span.pill", "Left behind"));
      list.append(exchange(run, call, marks.at(-1)));
    }
    const current = new Set(run.branch());
    run.calls.forEach((call, at) => (marks[at].hidden = current.has(call)));
    [list.hidden, empty.hidden] = [!marks.length, marks.length > 0];
    list.classList.toggle("fixed", !run.isIdle || run.state.only_looks);
  }

  return { element: h("section", { "aria-label": "Model log" }, empty, list), draw };
}

function exchange(run, call, mark) {
  const summary = [
    h("strong", `${call.call}. ${capital(call.role)}`),
    h("span.quiet.grow", `step ${call.inStep}`),
    mark,
    call.error && h("span.pill.bad", "Failed"),
    call.cut_off && h("span.pill.warn", "Cut off"),
    h("span.quiet.usage", callFigures(call)),
  ];
  const message = (name, text) => text && [h("p.label", name), output(text)];
  const build = ({ sections: [[, system], ...others] }) => [
    h(
      "div.line",
      h("span.quiet.grow", `${call.model} · ${moment(call.time)}`),
      button("Edit and run on", () => retryCall(run, call), "small.retry"),
    ),
    folded(h("span.label", "System"), () => output(system)),
    message("User", others.map(([name, text]) => `# ${name}\n${text}`).join("\n\n")),
    message("Thinking", call.thinking),
    message("Reply", call.reply),
    message("Error", call.error),
  ];
  return folded(summary, () => later(() => run.detail(call), build), { look: "fold.call" });
}
