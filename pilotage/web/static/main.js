// Choosing the page by the address.

import { takeToken } from "./api.js";
import { listenForCalls } from "./calls.js";
import { closeDialogs, fill, h, notify } from "./dom.js";
import { homePage } from "./home.js";
import { runPage } from "./run.js";
import { guardTaps } from "./taps.js";

let shown = null;

function route() {
  takeToken();
  closeDialogs();
  const [, id = "", tab = ""] = location.hash.match(/^#\/runs\/(\w+)(?:\/(\w+))?$/) ?? [];
  if (!id || shown?.id !== id || shown.hasFailed) open(id);
  shown.page.show?.(tab);
}

function open(id) {
  shown?.leaving.abort();
  notify(null);
  const leaving = new AbortController();
  const page = id ? runPage(id, leaving.signal) : homePage(leaving.signal);
  const main = fill(document.getElementById("page"), page.element);
  shown = { id, page, leaving };
  document.body.dataset.page = id ? "run" : "home";
  scrollTo(0, 0);
  page.ended.catch((error) => {
    if (leaving.signal.aborted) return;
    shown.hasFailed = true;
    closeDialogs();
    fill(main, h("div.empty", h("h1", "This page cannot be shown"), h("p", error.message)));
  });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
// Another tab was given a new token.
addEventListener("storage", ({ key }) => key === "token" && shown.hasFailed && route());
route();
guardTaps();
listenForCalls();
