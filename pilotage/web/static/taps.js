// A tap lands on what it was aimed at. News waits while a control is pressed, and whatever comes to stand where the
// person just tapped ignores the pointer for a moment. The keyboard is not held up.

const SETTLE_MS = 800;
const WATCH_MS = 10_000;
const LONGEST_PRESS_MS = 2000;
const AWAY_PX = 16;
const CONTROLS = "button, a, summary, label.option, label.tick";

let watching = new AbortController();
let pressing = null;

/** Await it before drawing news. A control that is moved or drawn anew while it is pressed gets no click. */
export async function released() {
  while (pressing) await pressing;
}

function notePress({ target }) {
  if (!target.closest(CONTROLS)) return;
  pressing ??= new Promise((resolve) => {
    // The click comes after the pointer is lifted.
    for (const name of ["click", "pointercancel", "contextmenu", "auxclick"])
      addEventListener(name, () => setTimeout(resolve), { capture: true, once: true });
    setTimeout(resolve, LONGEST_PRESS_MS);
  }).then(() => (pressing = null));
}

function watch({ clientX: x, clientY: y, target, detail }) {
  const tapped = target.closest(CONTROLS);
  if (!tapped || !detail) return;
  const own = (watching = new AbortController());
  const known = new Map([[tapped, tapped.textContent]]);

  function look() {
    const control = document.elementFromPoint(x, y)?.closest(CONTROLS);
    if (!control || known.get(control) === control.textContent) return;
    known.set(control, control.textContent);
    control.classList.add("settling");
    setTimeout(() => control.classList.remove("settling"), SETTLE_MS);
  }

  // A mouse that has moved on is aimed anew.
  function onMove({ pointerType, clientX, clientY }) {
    if (pointerType !== "mouse" || Math.hypot(clientX - x, clientY - y) < AWAY_PX) return;
    for (const control of known.keys()) control.classList.remove("settling");
    own.abort();
  }

  const observer = new MutationObserver(look);
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  own.signal.addEventListener("abort", () => observer.disconnect());
  addEventListener("scroll", look, { signal: own.signal });
  addEventListener("pointermove", onMove, { signal: own.signal });
  setTimeout(() => own.abort(), WATCH_MS);
}

export function guardTaps() {
  for (const name of ["pointerdown", "wheel"]) addEventListener(name, () => watching.abort(), { capture: true });
  addEventListener("pointerdown", notePress, { capture: true });
  addEventListener("click", watch, { capture: true });
}
