// All that a run has changed, or its whole conversation.

import { diffView } from "./diff.js";
import { h, later, update } from "./dom.js";
import { WRITES } from "./feed.js";

export function changesView(run, isWhole) {
  const [scopes, diff] = [h("div"), h("div")];
  const none = `This ${isWhole ? "conversation" : "run"} has changed no file.`;
  const build = (files) => (files.length ? h("div.card", diffView(files).element) : h("p.card.empty", none));
  const link = (tab, name, isCurrent) =>
    h("a", { href: `#/runs/${run.id}/${tab}`, "aria-current": isCurrent && "true" }, name);

  function draw() {
    const { length, version } = run.state.conversation;
    const links = () => [link("changes", "This message", !isWhole), link("all_changes", "Whole conversation", isWhole)];
    update(scopes, length > 1, () => length > 1 && h("div.segments.scopes", links()));
    update(diff, [run.version(...WRITES), isWhole && version], () =>
      later(() => run.view(isWhole ? "conversation-diff" : "diff"), build),
    );
  }

  return { element: h("section.stack", { "aria-label": "All changes so far" }, scopes, diff), draw };
}
