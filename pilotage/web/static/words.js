// All that the person has said to a run. Each word holds until they edit or withdraw it here.

import { button, dialog, editor, h, typed, update } from "./dom.js";

const SHOWN_CHARS = 2000;

export function wordsView(run) {
  const element = h("div");

  function draw() {
    const words = run.state.words.filter((word) => word.kind !== "todo");
    const row = (word) =>
      h(
        "li",
        h("div.line", h("span.label.grow", word.label), wordButtons(run, word)),
        word.text && h("p.aim.said", word.text.slice(0, SHOWN_CHARS)),
        word.is_left_behind && h("p.quiet", "Said before a retry. It still holds."),
      );
    update(element, words, () => words.length > 0 && [h("h2", "Your words"), h("ul", words.map(row))]);
  }

  return { element, draw };
}

export function wordButtons(run, word) {
  const holds = () => run.state.words.some((each) => each.id === word.id && each.text === word.text);
  const named = (verb) => ({ "aria-label": `${verb}: ${word.text.slice(0, 60) || word.label}` });

  function edit() {
    const text = editor(word.text, word.label);
    const save = () => run.send("reword", { word: word.id, text: typed(text) });
    dialog(word.label, text, "Save", save, { draft: `${run.id} word ${word.id}`, holds });
  }

  function withdraw() {
    const content = [
      word.text && h("pre.output", { tabindex: 0 }, word.text),
      h("p", "No later prompt holds it. The files stay as they are."),
    ];
    dialog(`Withdraw this? ${word.label}`, content, "Withdraw", () => run.send("withdraw", { word: word.id }), {
      holds,
    });
  }

  return [
    word.can_be_edited && button("Edit", edit, "small", named("Edit")),
    button("Withdraw", withdraw, "small", named("Withdraw")),
  ];
}
