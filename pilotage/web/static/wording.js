// Pilotage's own messages in the page's words. They are stored as the command line prints them, flags and all.

// What to do, by the `action` of a remedy. Any other is plain from the controls that are on offer.
const REMEDIES = {
  commit: "Mend that, then press Commit.",
  name_model: "Name another model in the setting `model`.",
  raise_budget: "Press Resume to raise it.",
  raise_daily_budget: "Press Resume to raise it, or wait until tomorrow.",
  raise_batch_budget: "Only running that batch again can raise it.",
  redo: "Press “Put back” to get the changes again.",
  resume: "Press Resume to go on.",
  retry: "“Retry from here”, on one of its steps, goes back into the run.",
  settle: "Decide on its leftovers below.",
  undo: "Press Undo to drop its changes.",
  undo_unsure: "To take them back too, press Undo and tick its box.",
};

// Messages that name a flag in passing.
const PHRASES = [
  ["with --check.", "in the setting `checks`."],
  ["pass --network.", "turn on the setting `network`."],
  ["with --model", "in the setting `model`"],
];

export function inPageWords(text, remedy = null) {
  const problem = remedy ? text.replace(remedy.in_flags, "").trimEnd() : text;
  const worded = PHRASES.reduce((said, [flags, controls]) => said.replaceAll(flags, controls), problem);
  return [worded, REMEDIES[remedy?.action]].filter(Boolean).join(" ");
}

/** Why a run stopped, with no remedy. */
export const problemOf = ({ reason, remedy }) => inPageWords(reason.replace(remedy?.in_flags ?? "", "").trimEnd());

/** `inPageWords` for the nodes of a text in Markdown. */
export const nodesInPageWords = (nodes) =>
  nodes.map((node) => (typeof node === "string" ? inPageWords(node) : [node[0], ...nodesInPageWords(node.slice(1))]));
