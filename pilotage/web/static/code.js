// Code and Markdown, from the data that the server made of them.

import { exact, h } from "./dom.js";

const PIECE = 100;
const ROW_PX = 20;
const RESULTS = 3;
const SIGNS = { "+": "added", "-": "removed", "@": "gap", "\\": "gap" };

export const spans = (line) =>
  line.map(([look, text]) => (look ? h(look === "word" ? "mark" : `span.${look}`, exact(text)) : exact(text)));

export const markdown = (nodes) => h("div.prose", nodes.map(node));
const node = (each) => (Array.isArray(each) ? h(each[0], ...each.slice(1).map(node)) : each);

export const output = (text) => h("pre.output", { tabindex: 0 }, text);

/**
 * Numbered lines, with what the `calls` made on a line gave beside it. A plan has its `purpose` above them, and its
 * long strings as `texts` below their lines.
 */
export function listing({ lines, purpose, numbers, texts }, calls = []) {
  const results = new Map();
  for (const call of calls) results.get(call.line)?.push(call) ?? results.set(call.line, [call]);
  const row = (line, at) => {
    const number = numbers?.[at] ?? at + 1;
    const made = results.get(number) ?? [];
    const said = made
      .slice(-RESULTS)
      .map((call) => call.brief)
      .filter(Boolean);
    const result = [made.length > RESULTS && `${made.length} calls`, ...said].filter(Boolean).join(" · ");
    const text = h(
      "div.beside",
      h("code", spans(line)),
      made.length > 0 && h(result ? "span.result" : "span.result.lesser", result ? `→ ${result}` : "✓"),
    );
    const lifted = (texts?.[at] ?? []).map(([label, body]) =>
      h("div.lifted", h("p.label", label), h("pre", exact(body))),
    );
    return h("div", h("div.row", h("span.no", number), text), lifted);
  };
  return [purpose && h("p.purpose", purpose), h("div.code", inPieces(lines, row, lines.length > 5 * PIECE))];
}

export function diffRows(rows, isLazy = rows.length > 5 * PIECE) {
  const row = ([sign, number, line]) =>
    h(
      `div.row.${SIGNS[sign] ?? ""}`,
      h("span.no", number),
      h("span.sign", "+-".includes(sign) && sign),
      h("code", spans(line)),
    );
  return h("div.code", inPieces(rows, row, isLazy));
}

/** A long text is built a piece at a time, as each comes near the screen. */
function inPieces(items, build, isLazy) {
  if (!isLazy) return items.map(build);
  return Array.from({ length: Math.ceil(items.length / PIECE) }, (_, at) => {
    const [piece, own] = [h("div"), items.slice(at * PIECE, (at + 1) * PIECE)];
    piece.style.height = `${own.length * ROW_PX}px`;
    const watcher = new IntersectionObserver(
      (seen) => {
        if (!seen.some((each) => each.isIntersecting)) return;
        watcher.disconnect();
        piece.style.height = "";
        piece.replaceChildren(...own.map((item, within) => build(item, at * PIECE + within)));
      },
      { rootMargin: "1200px" },
    );
    watcher.observe(piece);
    return piece;
  });
}
