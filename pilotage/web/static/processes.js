// The background processes that runs have started in this server. No event tells when one ends, so they are polled.

import { get, remove, repeat } from "./api.js";
import { output } from "./code.js";
import { button, exact, h, update } from "./dom.js";
import { capital } from "./format.js";

const POLL_MS = 2000;

export function processesView(signal) {
  const element = h("div");
  // By a process's id, the element that follows its output.
  const followed = new Map();

  async function refresh() {
    const processes = await get("view/processes");
    for (const id of followed.keys()) if (!processes.some((each) => each.id === id)) followed.delete(id);
    update(
      element,
      [processes, [...followed.keys()]],
      () => processes.length > 0 && [h("h2", "Processes"), h("ul", processes.map(row))],
    );
    for (const [id, printed] of followed) {
      const text = (await get(`view/processes/${id}`)).output || "No output.";
      // One who has scrolled up is reading.
      if (printed.scrollTop + printed.clientHeight < printed.scrollHeight - 4) continue;
      update(printed, text, () => text);
      printed.scrollTop = printed.scrollHeight;
    }
  }

  function toggleOutput(id) {
    if (!followed.delete(id)) followed.set(id, output(""));
    return refresh();
  }

  function row({ id, command, urls, running, status }) {
    const stop = () => remove(`view/processes/${id}`).then(refresh);
    const link = (url) => h("p", h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url));
    return h(
      "li",
      h("code", exact(command)),
      running && urls.filter((url) => /^https?:/.test(url)).map(link),
      h(
        "div.line",
        h("span.grow", h(running ? "span.pill.good" : "span.pill", running ? "Running" : capital(status))),
        button("Output", () => toggleOutput(id), "small", {
          "aria-label": `Output of process ${id}`,
          "aria-expanded": `${followed.has(id)}`,
        }),
        running && button("Stop", stop, "small", { "aria-label": `Stop process ${id}` }),
      ),
      followed.get(id),
    );
  }

  repeat(signal, POLL_MS, refresh).catch(() => {}); // the page around it says why
  return element;
}
