// The hook for Mocha. It listens to the runner beside the user's reporter. In parallel mode each worker does so.

const path = require("path");
const { leaveEnvironment, onLoad, wrap } = require("./patching.cjs");
const { Report, Selection, explain } = require("./report.cjs");

const MOCHA = /\/mocha\/lib\/mocha\.c?js$/;
const selection = Selection.unlessMeasured();
/** The files that could not be loaded, each with its error, since the last run. */
const unloaded = new Map();
let report;

function attach() {
  onLoad(MOCHA, patch);
}

function patch({ exports: Mocha }) {
  if (!Mocha.prototype.parallelMode) return; // older than version 8
  if (!Mocha.prototype.dryRun) selection.listing = false;
  let first;
  // Tests may use Mocha as a library. Only the first instance is the command's own, and in a worker one a file.
  const isOurs = (mocha) => !mocha.options.watch && (mocha.options.isWorker || (first ??= mocha) === mocha);
  wrap(Mocha.prototype, "loadFilesAsync", function (load, ...args) {
    return isOurs(this) ? loadEach(this, () => load(...args)) : load(...args);
  });
  wrap(Mocha.prototype, "run", function (run, ...args) {
    if (!isOurs(this)) return run(...args);
    begin(this);
    if (this.options.parallel && !this.options.isWorker && this._runnerClass !== Mocha.Runner) {
      return runInWorkers(this, () => run(...args));
    }
    const runner = run(...args);
    new Listener(this, runner, Mocha.Test).listen();
    return runner;
  });
}

function begin({ options }) {
  if (report) return;
  if (options.isWorker) {
    report = new Report(options.checkReport);
    return;
  }
  report = Report.begin("mocha", selection.narrows || selection.listing).endAtExit();
  leaveEnvironment();
  if (!selection.listing) return;
  Object.assign(options, { dryRun: true, enableGlobalSetup: false, enableGlobalTeardown: false });
}

/** Load files one by one, so that one that throws does not stop the rest. Unwanted ones may hold root hooks. */
async function loadEach(mocha, load) {
  begin(mocha);
  const { files, suite } = mocha;
  for (const file of files) {
    const lists = Object.values(suite).filter(Array.isArray);
    const lengths = lists.map((list) => list.length);
    mocha.files = [file];
    try {
      await load();
    } catch (error) {
      if (selection.wants(path.resolve(file))) unloaded.set(path.resolve(file), error);
      lists.forEach((list, at) => list.splice(lengths[at]));
      // The interface is still inside the `describe` that threw, so a new one takes over.
      suite.setMaxListeners(0);
      mocha.ui(mocha.options.ui);
    }
  }
  mocha.files = files;
}

function runInWorkers(mocha, run) {
  const { options } = mocha;
  mocha.files = mocha.files.filter((file) => selection.wants(path.resolve(file)));
  options.require = [options.require ?? [], path.join(__dirname, "mocha_worker.cjs")].flat();
  options.checkReport = report.file;
  options.bail = false;
  const runner = run();
  let hasCrashed = false;
  runner.on("fail", (runnable, error) => {
    if (runnable.type) return; // a worker has recorded it
    hasCrashed = true;
    report.crashed(error);
  });
  runner.on("end", () => {
    if (!hasCrashed) report.problem = "";
  });
  return runner;
}

class Listener {
  /** The outcome so far of each test that is to run. */
  #outcomes = new Map();
  /** The failure of a hook, for each suite that it has cut short. */
  #broken = new Map();

  constructor(mocha, runner, Test) {
    Object.assign(this, { mocha, runner, Test });
  }

  listen() {
    const { runner, mocha } = this;
    runner.once("start", () => {
      this.#list(mocha.suite);
      this.#failUnloaded();
      runner.on("fail", (runnable, error) => this.#fail(runnable, explain(error) + comparison(error)));
    });
    runner.on("end", () => (report.problem = ""));
    if (mocha.options.dryRun) return;
    runner.on("pass", (test) => this.#record(test, "passed"));
    runner.on("pending", (test) => this.#record(test, "skipped"));
    runner.on("suite end", (suite) => this.#failUnrun(suite));
  }

  /** Drop the tests that are not wanted, and list the rest. By now Mocha has dropped what `.only` leaves out. */
  #list(suite) {
    const { _grep: pattern, _invert: inverted } = this.runner;
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => !test.file || selection.wants(fileOf(test)));
    for (const test of suite.tests) {
      if (test.fullTitle().search(pattern) >= 0 !== Boolean(inverted)) this.#record(test, "listed");
    }
    for (const each of suite.suites) this.#list(each);
  }

  /** Mocha is told too, so that it prints the error and fails. */
  #failUnloaded() {
    for (const [file, error] of unloaded) {
      report.test(file, file, [], "unloaded", explain(error));
      const test = new this.Test(`loading ${path.relative(".", file)}`, () => {});
      this.runner.fail(Object.assign(test, { file, parent: this.mocha.suite }), error);
    }
    unloaded.clear();
  }

  #record(attempt, outcome, detail) {
    const test = attempt.retriedTest() ?? attempt;
    if (this.#outcomes.get(test) === "failed") return;
    this.#outcomes.set(test, outcome);
    report.test(test, fileOf(test), test.titlePath(), outcome, detail);
  }

  #fail(runnable, detail) {
    if (runnable.type === "test") return this.#record(runnable, "failed", detail);
    if (runnable.type !== "hook") return report.unhandled(detail);
    const text = `${runnable.title}\n${detail}`;
    const tests = this.#testsOf(runnable);
    this.#broken.set(runnable.parent, text);
    for (const test of tests) this.#record(test, "failed", text);
    if (!tests.length) report.unhandled(text);
  }

  /** The tests that a hook serves: the current one, or all of its suite's that are not skipped. */
  #testsOf(hook) {
    if (/^"(before|after) each"/.test(hook.title)) return hook.ctx.currentTest ? [hook.ctx.currentTest] : [];
    return this.#testsIn(hook.parent).filter((test) => !test.isPending() && this.#outcomes.get(test) !== "failed");
  }

  #testsIn(suite) {
    const own = suite.tests.filter((test) => this.#outcomes.has(test));
    return [...own, ...suite.suites.flatMap((each) => this.#testsIn(each))];
  }

  #failUnrun(suite) {
    if (!this.#broken.has(suite)) return;
    for (const test of this.#testsIn(suite).filter((each) => this.#outcomes.get(each) === "listed")) {
      if (test.isPending()) this.#record(test, "skipped");
      else this.#record(test, "failed", this.#broken.get(suite));
    }
  }
}

function fileOf(test) {
  return test.file ? path.resolve(test.file) : "";
}

/** Chai's messages abbreviate the values, and leave it to a reporter to show them. */
function comparison(error) {
  if (!error?.showDiff || error.expected === undefined) return "";
  return `\nexpected: ${explain(error.expected)}\nactual: ${explain(error.actual)}`;
}

module.exports = { MOCHA, attach, patch };
