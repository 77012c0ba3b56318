// The background processes that runs have started in this server. No event tells when one ends, so they are polled.

import { get, remove, repeat } from "./api.js";
import { output } from "./code.js";
import { button, exact, fill, h, update } from "./dom.js";
import { capital } from "./format.js";

const POLL_MS = 2000;

export function processesView(signal) {
  const element = h("div");

  async function refresh() {
    const processes = await get("view/processes");
    update(element, processes, () => processes.length > 0 && [h("h2", "Processes"), h("ul", processes.map(row))]);
  }

  function row({ id, command, urls, running, status }) {
    const printed = h("div");
    const read = async () => fill(printed, output((await get(`view/processes/${id}`)).output || "No output."));
    const stop = () => remove(`view/processes/${id}`).then(refresh);
    const link = (url) => h("p", h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url));
    return h(
      "li",
      h("code", exact(command)),
      running && urls.filter((url) => /^https?:/.test(url)).map(link),
      h(
        "div.line",
        h("span.grow", h(running ? "span.pill.good" : "span.pill", running ? "Running" : capital(status))),
        button("Output", read, "small", { "aria-label": `Output of process ${id}` }),
        running && button("Stop", stop, "small", { "aria-label": `Stop process ${id}` }),
      ),
      printed,
    );
  }

  repeat(signal, POLL_MS, refresh).catch(() => {}); // the page around it says why
  return element;
}
