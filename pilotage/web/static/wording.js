// Pilotage's own messages in the page's words. They are stored as the command line prints them, flags and all.

// What to do, by the `action` of a remedy. Any other is plain from the controls that are on offer.
const REMEDIES = {
  commit: "Mend that, then press Commit.",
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

const REVIEWER = "model in the setting `reviewer_model`, or a review by “Only I”.";

// Messages that name a flag in passing.
const PHRASES = [
  ["with --check.", "in the setting `checks`."],
  ["pass --network.", "turn on the setting `network`."],
  ["lower --effort", "lower `effort` setting"],
  ["See `pilotage trust`.", "Only a terminal can trust it, with `pilotage trust`."],
  [/Start again, with --model or --no-model\.|Try another reviewer_model, or --no-model\./g, `Try another ${REVIEWER}`],
  [/ `\w+ --no-model` needs none either\./g, " A review by “Only I” needs none."],
  ["Name a nearer --base, or use --staged.", "Name a nearer revision under “Since”, or review what is staged."],
  ["Name another with --model, or resume to be asked again.", "Use another, or resume to be asked again."],
  [/go on with `pilotage resume --model (\S+)`/g, "use another model, such as $1"],
  ["Name another with `resume --model`.", "Use another model."],
  [/(?<=model) with --model\b/g, " in the setting `model`"],
  [" and --model openai/NAME", " and the model openai/NAME"],
  [/`--model local` (runs a model on this machine).*/g, "the model `local` $1."],
  [/run `pilotage resume \w+`/g, "press Commit"],
  [/with `pilotage retry \w+`/g, "with “Retry from here”"],
  [/ See `pilotage show \w+`\./g, ""],
  ["the limit for --commit", "the limit for a commit"],
  ["helpers=True, or --helpers", "helpers=True"],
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
