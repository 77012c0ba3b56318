// What the person began at a gate that was then closed elsewhere. It stays in sight until they use or discard it.

import { output } from "./code.js";
import { button, h, update } from "./dom.js";
import { Draft, draftKeys } from "./drafts.js";

export function unsentView(run) {
  const element = h("div.stack");

  /** The drafts of each gate that is no longer open, by its name. */
  function orphans() {
    const start = `${run.id} gate `;
    const gates = Map.groupBy(draftKeys(start), (key) => key.slice(start.length).split(" ")[0]);
    const isClosed = ([gate]) => gate !== run.state.gate?.gate && run.openerOf(gate)?.seq <= run.state.head;
    return [...gates].filter(isClosed).map(([gate, keys]) => [gate, keys.map((key) => new Draft(key))]);
  }

  function card([gate, drafts]) {
    const texts = drafts
      .flatMap((draft) => Object.entries(draft.values))
      .filter(([, text]) => typeof text === "string");

    function discard() {
      for (const draft of drafts) draft.clear();
      draw();
    }

    async function addAsNote() {
      await run.send("steer", { note: texts.map(([, text]) => text).join("\n\n") });
      discard();
    }

    return h(
      "section.card.pad.stack",
      { "aria-label": "Not sent" },
      h("p.alert.warn", `Gate ${gate} was closed elsewhere, so what you began there was not sent.`),
      texts.map(([name, text]) => h("div", h("p.label", name), output(text))),
      h(
        "div.actions",
        button("Discard", discard),
        texts.length > 0 && !run.state.ended && button("Add as a note", addAsNote),
      ),
    );
  }

  function draw() {
    const found = orphans().filter(([, drafts]) => !drafts.some((draft) => draft.values.isSent));
    update(element, [found, run.state.ended], () => found.map(card));
  }

  return { element, draw };
}
