// Talking to the server.

import { released } from "./taps.js";
import { inPageWords } from "./wording.js";

const RETRY_MS = 1000;
const SILENCE_MS = 40_000;

// The token of the address that was opened. It takes the stored one's place only once the server has accepted it.
let offered = "";

/** Takes the token out of the address, so that it is not in what gets copied or shown. */
export function takeToken() {
  const given = location.hash.match(/^#token=([\w-]+)$/);
  if (!given) return;
  offered = given[1];
  if (!localStorage.getItem("token")) localStorage.setItem("token", offered);
  history.replaceState(null, "", "#/");
}

function setOffline(isOffline) {
  const mark = document.getElementById("offline");
  if (!isOffline && !mark.hidden) dispatchEvent(new Event("reconnected"));
  mark.hidden = !isOffline;
}

async function request(path, { headers, ...options } = {}) {
  const tried = offered;
  const authorization = `Bearer ${tried || localStorage.getItem("token")}`;
  let response;
  try {
    response = await fetch(`/api/${path}`, { ...options, headers: { authorization, ...headers } });
  } catch {
    if (!options.signal?.aborted) setOffline(true);
    const message = "The server cannot be reached. Check that `pilotage serve` is running, then try again.";
    throw Object.assign(new Error(message), { isOffline: true });
  }
  setOffline(false);
  if (tried && (response.ok || response.status === 401)) {
    if (offered === tried) offered = "";
    if (!response.ok) return request(path, { headers, ...options });
    localStorage.setItem("token", tried);
  }
  if (response.ok) return response;
  const said = await response
    .json()
    .catch(() => ({ error: `The server failed (${response.status}). See its terminal.` }));
  const { status } = response;
  const error = Object.assign(new Error(inPageWords(said.error, said.remedy)), said);
  throw Object.assign(error, { isFinal: [401, 403, 404].includes(status), isNews: status === 409 });
}

const dataOf = (response) => response.json().finally(released);

export const get = (path) => request(path).then(dataOf);

export const remove = (path) => request(path, { method: "DELETE" });

export async function post(command, path = "commands") {
  const headers = { "content-type": "application/json" };
  return dataOf(await request(path, { method: "POST", headers, body: JSON.stringify(command) }));
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Does `work` again and again while the page is in sight. Only a refusal that cannot pass ends it. */
export async function repeat(signal, pause, work) {
  while (!signal.aborted) {
    try {
      if (!document.hidden) await work();
    } catch (error) {
      if (error.isFinal) throw error;
    }
    await sleep(document.hidden ? 200 : pause);
  }
}

/** Hears a run's events in batches, each batch with the pulse that ends it. EventSource could send no token. */
export function follow(run, signal, hear) {
  let last = 0;
  return repeat(signal, RETRY_MS, async () => {
    // A browser has few connections to one server, and a phone's die in its pocket: a hidden page gives up its own.
    const line = new AbortController();
    const hangUp = () => line.abort();
    for (const [source, name] of [
      [signal, "abort"],
      [document, "visibilitychange"],
    ]) {
      source.addEventListener(name, hangUp, { signal: line.signal });
    }
    try {
      const response = await request(`runs/${run}/events`, { signal: line.signal, headers: { "last-event-id": last } });
      let batch = [];
      for await (const message of messages(response, hangUp)) {
        const data = JSON.parse(message.slice(message.indexOf("data: ") + 6));
        if (message.startsWith("id: ")) {
          batch.push(data);
          continue;
        }
        last = batch.at(-1)?.seq ?? last;
        hear(batch, data);
        batch = [];
      }
    } finally {
      hangUp();
    }
  });
}

async function* messages(response, onSilence) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const timer = setTimeout(onSilence, SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return;
    const parts = (rest + value).split("\n\n");
    rest = parts.pop();
    yield* parts;
  }
}
