// Figures and states, in words.

import { h } from "./dom.js";

const LOOKS = {
  done: ["Done", "good"],
  unverified: ["Unverified", "warn"],
  failed: ["Failed", "bad"],
  undone: ["Undone", ""],
  "partly undone": ["Partly undone", "warn"],
  interrupted: ["Interrupted", "warn"],
  waiting: ["Needs you", "call"],
  stopped: ["Stopped", "warn"],
  running: ["At work", "busy"],
  gathered: ["Gathered", ""],
  continued: ["Continued", ""],
  rejected: ["Rejected", "warn"],
  unfinished: ["Unfinished", "warn"],
  given_up: ["Given up", "bad"],
  passed: ["Passed", "good"],
  known: ["Only old failures", "warn"],
  inconclusive: ["Proves nothing", "warn"],
  high: ["High", "bad"],
  medium: ["Medium", "warn"],
  low: ["Low", ""],
  kept: ["Kept", "good"],
  accepted: ["Accepted", "good"],
};

export const capital = (word) => word[0].toUpperCase() + word.slice(1);

export const statusName = (state) => LOOKS[state]?.[0] ?? capital(state);
export const pill = (state) => h(`span.pill.${LOOKS[state]?.[1] ?? ""}`, statusName(state));

const WHOLE = new Intl.NumberFormat("en");
const MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
});

export const status = (run) => pill(run.standing);
export const number = (amount) => WHOLE.format(amount);
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const dollars = (usd) =>
  usd === null ? "cost unknown" : `$${usd.toFixed(usd >= 1 || usd === Number(usd.toFixed(2)) ? 2 : 4)}`;
export const cost = (spend) =>
  spend.usd === null && spend.known_usd ? `${dollars(spend.known_usd)} + unknown` : dollars(spend.usd);
export const tokens = (spend) => `${spend.estimated ? "~" : ""}${number(spend.input_tokens + spend.output_tokens)}`;
export const moment = (seconds) => MOMENT.format(seconds * 1000);
export function folder(path) {
  const [above, name] = path.replace(/^.+(?=(\/[^/]+){2}$)/, "…").split(/(?<=\/)(?=[^/]*$)/);
  return [h("span.lesser", above), name];
}
export const listed = (paths) =>
  paths.slice(0, 10).join(", ") + (paths.length > 10 ? ` and ${paths.length - 10} more` : "");
export const firstLine = (text) => text.trim().split("\n", 1)[0].slice(0, 200);

export const heldBy = (run) =>
  h(
    "p.alert.warn",
    h("a", { href: `#/runs/${run}` }, "Another run"),
    " is at work on these files. Nothing else can begin, go on or be undone until it rests.",
  );

export function callFigures({ amended, usage, seconds, usd }) {
  if (amended) return "your own reply";
  const cached = usage.cached ? ` (${number(usage.cached)} cached)` : "";
  const used = `${usage.estimated ? "~" : ""}${number(usage.input)} in${cached}, ${number(usage.output)} out`;
  return `${used} · ${seconds.toFixed(1)} s · ${dollars(usd)}`;
}
