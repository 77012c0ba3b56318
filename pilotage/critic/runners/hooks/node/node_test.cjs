// The hook for `node --test`. Node has read its flags before any preload, so the command is run again with a reporter.

const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const { exitLike, leaveEnvironment, runAgain } = require("./patching.cjs");
const { Report, Selection, explain } = require("./report.cjs");

// What Node says of an error that is thrown outside any running test.
const STRAY_ERROR = /^(Error|Warning): .*generated asynchronous activity after the test ended/s;

function attach() {
  if (!process.execArgv.includes("--test")) beginFile();
  else if (!process.env.CHECK_NODE_TEST) restart();
}

function flags() {
  return [...(process.env.NODE_OPTIONS ?? "").split(" "), ...process.execArgv];
}

function count(flag) {
  return flags().filter((word) => word.split("=")[0] === flag).length;
}

function restart() {
  if (!process.allowedNodeEnvironmentFlags.has("--test-reporter") || count("--watch")) return;
  if (count("--experimental-config-file") || count("--experimental-default-config-file")) return; // it may name reporters
  const added = [`--test-reporter=${pathToFileURL(__filename)}`, "--test-reporter-destination=stdout"];
  const [reporters, destinations] = [count("--test-reporter"), count("--test-reporter-destination")];
  if (!reporters) added.push(`--test-reporter=${parseInt(process.versions.node) < 23 ? "tap" : "spec"}`);
  if (reporters <= 1 && !destinations) added.push("--test-reporter-destination=stdout");
  else if (reporters !== destinations) return;
  const hasThreshold = ["lines", "branches", "functions"].some((each) => count(`--test-coverage-${each}`));
  const sharesProcess = /-test-isolation[= ]none/.test(flags().join(" "));
  const mode = Selection.unlessMeasured().narrows && !hasThreshold && !sharesProcess ? "narrowed" : "whole";
  const child = runAgain(added, { stdio: "inherit", env: { ...process.env, CHECK_NODE_TEST: mode } });
  if (!child.error) exitLike(child);
}

/** Node's own coverage sets the variable that c8 does, so the selection is judged once, before the restart. */
function isWanted(file) {
  return process.env.CHECK_NODE_TEST !== "narrowed" || new Selection().wants(file);
}

/** This runs in the process of each test file, before the file loads. */
function beginFile() {
  if (!isWanted(path.resolve(process.argv[1]))) process.exit(0);
  leaveEnvironment();
  // An event about a test names the file that calls `test`, which may be a helper. One about output names this file.
  fs.writeSync(1, "\n");
}

class Reader {
  #report = Report.begin("node_test", process.env.CHECK_NODE_TEST === "narrowed").endAtExit();
  #file = "";
  #errorOutput = "";
  /** The titles of the suites and tests that are open, by depth. */
  #titles = [];
  /** What the file has reported so far. */
  #tests = [];
  /** The tests that have begun and have no result. Node says nothing of those that `process.exit` cuts off. */
  #running = new Set();

  read({ type, data }) {
    if (type === "test:dequeue" && !this.#isFile(data)) this.#running.add(placeOf(data));
    if (type === "test:stdout" || type === "test:stderr") this.#enter(path.resolve(data.file));
    if (type === "test:stderr") this.#errorOutput = `${this.#errorOutput}${data.message}`.slice(-20_000);
    if (type === "test:start") this.#titles[data.nesting] = data.name;
    if (type === "test:pass" || type === "test:fail") this.#finish(data);
    if (type === "test:diagnostic" && STRAY_ERROR.test(data.message)) this.#report.unhandled(data.message);
    if (type === "test:plan" && !data.nesting && !data.file) this.#end();
    if (type === "test:coverage") this.#readCoverage(data.summary);
  }

  /** The plan that belongs to no file comes after the last test. With `--test-force-exit`, little else does. */
  #end() {
    this.#report.problem = this.#running.size ? "stopped in the middle of a test" : "";
  }

  #isFile({ nesting, name, file = this.#file }) {
    return !nesting && path.resolve(name) === file;
  }

  #enter(file) {
    if (file === this.#file) return;
    [this.#file, this.#errorOutput, this.#tests] = [file, "", []];
  }

  #finish(data) {
    const { error, type } = data.details;
    const detail = error ? explain(error.cause ?? error) : "";
    this.#running.delete(placeOf(data));
    if (this.#isFile(data)) return this.#finishFile(data, detail);
    const titles = [...this.#titles.slice(0, data.nesting), data.name];
    const test = { file: this.#file || data.file || "", titles, error };
    if (data.skip !== undefined || data.todo !== undefined || (data.expectFailure && !error)) {
      if (type !== "suite") this.#record(test, "skipped");
    } else if (type !== "suite") {
      this.#record(test, error ? "failed" : "passed", detail);
    } else if (error && error.failureType !== "subtestsFailed" && !this.#failInside(titles, detail)) {
      this.#record(test, "failed", detail);
    }
  }

  /** A file is reported as a test if it has none, or if it fails outside them. */
  #finishFile(data, detail) {
    const file = path.resolve(data.name);
    const { error } = data.details;
    if (!isWanted(file)) return;
    this.#enter(file);
    const test = { file, titles: [] };
    if (!error) this.#record(test, "passed");
    else if (error.failureType === "hookFailed" && this.#failInside([], detail)) return;
    else this.#record(test, this.#tests.length ? "failed" : "unloaded", this.#errorOutput || detail);
  }

  /** Fail the tests of a suite whose hook has failed. Says whether there were any. */
  #failInside(titles, detail) {
    const tests = this.#tests.filter(
      (test) =>
        test.titles.length > titles.length &&
        titles.every((title, at) => test.titles[at] === title) &&
        (test.outcome === "passed" || test.error?.failureType === "cancelledByParent"),
    );
    for (const test of tests) this.#record(test, "failed", detail);
    return tests.length > 0;
  }

  #record(test, outcome, detail) {
    if (!test.outcome) this.#tests.push(test);
    test.outcome = outcome;
    this.#report.test(test, test.file, test.titles, outcome, detail);
  }

  #readCoverage({ thresholds, totals }) {
    const { line = 0, branch = 0, function: functions = 0 } = thresholds ?? {};
    if (!line && !branch && !functions) return;
    const { coveredLinePercent, coveredBranchPercent, coveredFunctionPercent } = totals;
    this.#report.coverage(
      coveredLinePercent >= line && coveredBranchPercent >= branch && coveredFunctionPercent >= functions,
    );
  }
}

function placeOf({ file, line, nesting, name }) {
  return [file, line, nesting, name].join("\n");
}

/** The reporter that Node loads. It prints nothing. */
module.exports = async function* (events) {
  const reader = new Reader();
  for await (const event of events) reader.read(event);
};
module.exports.attach = attach;
