// Taking up a run that has stopped. If a limit stopped it, the person is told which, and only that one is raised.

import { dialog, field, h } from "./dom.js";
import { cost, dollars } from "./format.js";

export function resume(run) {
  const limit = run.state.stopped;
  const holds = () => run.isIdle && run.state.status === "stopped";
  if (!limit?.cause.endsWith("budget")) return run.send("resume");
  if (limit.cause === "batch_budget") {
    const text = `The batch that this run belongs to has used its budget of ${dollars(limit.usd)}. Only running that batch again can raise it.`;
    return dialog("The batch’s budget is used up", h("p", text), "Try again", () => run.send("resume"), { holds });
  }
  const amount = h("input", { type: "number", min: 0, step: "any", required: true, value: limit.usd });
  const [title, why, label] = {
    budget: ["Raise the budget", `This run has cost ${cost(run.state)} so far.`, "Budget for the whole run, in $"],
    daily_budget: [
      "Raise the daily budget",
      `All runs together have reached today’s limit of ${dollars(limit.usd)}. A new figure here holds for this run ` +
        `alone. For all runs, change daily_budget in ${run.state.settings_file}, or wait until tomorrow.`,
      "Daily budget, in $",
    ],
  }[limit.cause];
  const options = () => (Number(amount.value) === limit.usd ? {} : { [limit.cause]: Number(amount.value) });
  return dialog(
    title,
    [h("p", why), field(label, amount)],
    "Resume",
    () => run.send("resume", { options: options() }),
    {
      holds,
    },
  );
}

/** After an error, which is most often the provider's. */
export function resumeWithModel(run) {
  const model = h("input", { required: true, autocapitalize: "off", spellcheck: "false" });
  const send = () => run.send("resume", { options: { model: model.value.trim() } });
  dialog("Use another model", field("The model, as litellm names it", model), "Resume", send, {
    holds: () => run.isIdle && run.state.status === "stopped",
  });
}
