// Calling the person to the runs that need them: a count in the title, and a notification if they are elsewhere.

import { get, sleep } from "./api.js";
import { guarded } from "./dom.js";

const POLL_MS = 2000;
const REMEMBERED = 200;

const shown = new Map();
let [title, waiting] = ["", 0];

export function setTitle(text = title) {
  title = text;
  document.title = `${waiting ? `(${waiting}) ` : ""}${title && `${title} · `}Pilotage`;
}

// A phone's browser lets no page show one, and puts a hidden page to sleep.
const canNotify = isSecureContext && !matchMedia("(pointer: coarse)").matches;
const permission = () => (canNotify && window.Notification?.permission) || "denied";

function notification({ id, run, title: body, why }) {
  const made = new Notification(why, { body, tag: id, icon: "/static/icon.svg" });
  made.addEventListener("click", () => {
    location.hash = `#/runs/${run}/timeline`;
    window.focus();
  });
  return made;
}

/** The page's tabs share what they have heard, so each call is made once. */
function hear(calls) {
  waiting = calls.filter((call) => call.waits).length;
  setTitle();
  for (const [id, made] of shown) {
    if (calls.some((call) => call.id === id)) continue;
    made.close();
    shown.delete(id);
  }
  const heard = JSON.parse(localStorage.getItem("heard")) ?? [];
  const news = calls.filter((call) => !heard.includes(call.id));
  if (news.length === 0) return;
  const kept = new Set([...heard.slice(-REMEMBERED), ...calls.map((call) => call.id)]);
  localStorage.setItem("heard", JSON.stringify([...kept]));
  if (permission() !== "granted" || document.hasFocus()) return;
  for (const call of news) shown.set(call.id, notification(call));
}

/** Unlike the views, it goes on while the page is hidden. */
export async function listenForCalls() {
  const offer = document.getElementById("notify");
  const draw = () => (offer.hidden = permission() !== "default");
  offer.addEventListener(
    "click",
    guarded(() => Notification.requestPermission().then(draw)),
  );
  for (;;) {
    draw();
    // The views say why the server does not answer.
    await get("view/calls")
      .then(hear)
      .catch(() => {});
    await sleep(POLL_MS);
  }
}
