// What the hooks share: the selection, and the report that `critic/runners/node.py` reads.

// Tests patch `fs`, `JSON` and the like, so what is needed later is taken now.
const { openSync, realpathSync, writeSync } = require("fs");
const { stringify } = JSON;
const path = require("path");
const { inspect, stripVTControlCharacters } = require("util");
const wanted = require("../selection.json");

const DETAIL_CHARS = 4000;
const REAL_ROOT = realpathSync(wanted.root);
const FRAME = /^\s+at /;
const FOREIGN = /node_modules|[( ]node:|\(<anonymous>\)|\/hooks\/node\/\w+\.cjs/;

/** A path as the check knows it. Node resolves the symbolic links that lead to the root. */
function rooted(file) {
  return file.startsWith(REAL_ROOT + path.sep) ? wanted.root + file.slice(REAL_ROOT.length) : file;
}

class Selection {
  only = new Set(wanted.only);
  skip = new Set(wanted.skip);
  listing = wanted.listing;

  /** c8 and nyc stand outside the runner, and may demand a coverage that only the whole suite reaches. */
  static unlessMeasured() {
    const selection = new Selection();
    const { NODE_V8_COVERAGE, NYC_CONFIG = "" } = process.env;
    if (NODE_V8_COVERAGE || /"check-?coverage":true/i.test(NYC_CONFIG)) selection.widen();
    return selection;
  }

  get narrows() {
    return this.only.size > 0 || this.skip.size > 0;
  }

  wants(file) {
    return this.only.size ? this.only.has(rooted(file)) : !this.skip.has(rooted(file));
  }

  widen() {
    this.only.clear();
    this.skip.clear();
    this.listing = false;
  }
}

class Report {
  /** Why the report is not whole, if the process were to end now. */
  problem = "stopped before the end of its run";
  #stream;
  #written = new Map();

  static begin(runner, narrowed = false) {
    const report = new Report(path.resolve(__dirname, `../../reports/${runner}-${Date.now()}-${process.pid}.jsonl`));
    report.write({ narrowed });
    return report;
  }

  /** Join a report that has begun, perhaps in another process. */
  constructor(file) {
    this.file = file;
    this.#stream = openSync(file, "a");
  }

  write(fields) {
    try {
      writeSync(this.#stream, `${stringify(fields)}\n`);
    } catch {
      // The run goes on. Its report has no end, and is read as cut short.
    }
  }

  /** Record a test. `key` is any value that stands for it: a later record with the same key replaces this one. */
  test(key, file, titles, outcome, detail = "") {
    const earlier = this.#written.get(key);
    if (earlier?.outcome === outcome && earlier.detail === detail) return;
    const serial = earlier?.serial ?? this.#written.size;
    this.#written.set(key, { serial, outcome, detail });
    const name = titles.length ? `${titles.join("::")}\0${serial}` : "";
    this.write({ file: rooted(file), name, outcome, detail: tidy(detail) });
  }

  /** Record a failure that belongs to no test. */
  unhandled(detail) {
    this.test(Symbol(), "", ["unhandled error"], "failed", detail);
  }

  coverage(isEnough) {
    const detail = isEnough ? "" : "Coverage is below its threshold. See the output.";
    this.test("coverage", "", ["coverage"], isEnough ? "passed" : "failed", detail);
  }

  /** Messages may hold paths, and must be the same in every copy of the tree. */
  diagnostic(file, rule, message, line) {
    this.write({ file: rooted(file), rule, message: message.replaceAll(REAL_ROOT + path.sep, ""), line });
  }

  end() {
    this.write({ ended: true, problem: this.problem });
  }

  /** End only with the process, as a timer that a test left behind may still crash it. */
  endAtExit() {
    process.on("uncaughtExceptionMonitor", (error) => {
      if (!process.listenerCount("uncaughtException")) this.crashed(error);
    });
    process.on("exit", () => this.end());
    return this;
  }

  crashed(error) {
    this.problem = `crashed: ${tidy(String(error?.message ?? error))
      .split("\n")[0]
      .slice(0, 200)}`;
  }
}

/** The message, stack and cause of whatever was thrown. */
function explain(error, depth = 0) {
  if (typeof error === "string") return error;
  if (typeof error?.message !== "string") return inspect(error);
  const stack = typeof error.stack === "string" ? error.stack : "";
  const parts = stack.includes(error.message) ? [stack] : [error.message, stack];
  if (typeof error.diff === "string") parts.push(error.diff);
  if (error.cause && depth < 3) parts.push(`Caused by: ${explain(error.cause, depth + 1)}`);
  return parts.join("\n");
}

function tidy(detail) {
  const lines = stripVTControlCharacters(detail).split("\n");
  const text = lines
    .filter((line) => !(FRAME.test(line) && FOREIGN.test(line)))
    .join("\n")
    .trim();
  if (text.length <= DETAIL_CHARS) return text;
  return `${text.slice(0, (DETAIL_CHARS * 3) / 4)}\n[...]\n${text.slice(-DETAIL_CHARS / 4)}`;
}

module.exports = { Report, Selection, explain };
