// Remedies in the page's words. An error or a stop carries its own as the command line prints it, flags and all.

// What to do, by a remedy's `action`. Any other is plain from the controls that are on offer.
const REMEDIES = {
  commit: "Mend that, then press Commit.",
  name_model: "Or name another model in the setting `model`.",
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

export const problemOf = (text, remedy) => text.replace(remedy?.in_flags ?? "", "").trimEnd();

export const inPageWords = (text, remedy) =>
  [problemOf(text, remedy), REMEDIES[remedy?.action]].filter(Boolean).join(" ");
