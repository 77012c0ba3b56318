// The modes: who answers a run's gates.

import { button, dialog, h } from "./dom.js";
import { capital } from "./format.js";

const MODES = {
  guided: ["Guided", "You approve changes and commands. Reading and answering need no approval."],
  manual: ["Manual", "You approve every plan, change and command."],
  critic: ["Auto-critic", "A model approves, and hands you what it doubts."],
  auto: ["Unattended", "It asks only where a policy or the sandbox needs you."],
};

export const modeName = (mode) => MODES[mode]?.[0] ?? capital(mode);

export function modeButton(run) {
  return button(`Mode: ${modeName(run.state.mode)}`, () => choose(run), "mode");
}

function choose(run) {
  const { modes, mode } = run.state;
  const radios = modes.map((value) => h("input", { type: "radio", name: "mode", value, checked: value === mode }));
  const option = (radio) =>
    h("label.option", radio, h("span", h("strong", modeName(radio.value)), h("br"), MODES[radio.value]?.[1]));
  const set = () => run.send("steer", { options: { mode: radios.find((radio) => radio.checked).value } });
  dialog("Who approves from here on?", radios.map(option), "Set the mode", set, { holds: () => !run.state.ended });
}
