// The hook for Jest. It changes the configuration after Jest has read it, from whichever files and flags.

const { existsSync, readFileSync } = require("fs");
const { leaveEnvironment, onLoad, wrap } = require("./patching.cjs");
const { Report, Selection, explain } = require("./report.cjs");

const FAILING = /\.failing\(\s*(["'`])((?:\\.|[^\\])*?)\1/g;
const failingTitles = new Map();
const selection = Selection.unlessMeasured();
let report;
let hasProjects = false;

function attach() {
  onLoad(/\/jest-config\/build\/index\.js$/, ({ exports }) => wrap(exports, "readConfigs", configure));
  onLoad(/\/@jest\/core\/build\/(index|jest)\.js$/, (module) => {
    wrap(module.exports.SearchSource.prototype, "getTestPaths", select);
    module.exports = { ...module.exports }; // its own properties cannot be replaced
    wrap(module.exports, "runCLI", watchForCrash);
  });
  onLoad(/\/@jest\/reporters\/build\/index\.js$/, ({ exports }) => {
    wrap(exports.CoverageReporter.prototype, "onRunComplete", readCoverage);
  });
}

async function configure(readConfigs, flags, ...rest) {
  const read = await readConfigs(flags, ...rest);
  const config = { ...read.globalConfig };
  const runsOnce = !(config.watch || config.watchAll || config.listTests || config.collectTests);
  if (report || !runsOnce || flags.showConfig || flags.clearCache) return read;
  if (config.shard) selection.widen(); // fewer files would fall into other shards
  if (selection.only.size) config.collectCoverage = false;
  else if (config.collectCoverage && hasThreshold(config)) selection.widen();
  config.bail = 0;
  config.passWithNoTests ||= selection.narrows;
  config.reporters = [...(config.reporters ?? [["default", {}]]), [__filename, {}]];
  hasProjects = read.configs.length > 1;
  report = Report.begin("jest", selection.narrows).endAtExit();
  leaveEnvironment();
  return { ...read, globalConfig: Object.freeze(config) };
}

function hasThreshold(config) {
  return Object.values(config.coverageThreshold ?? {}).some((least) => Object.keys(least ?? {}).length);
}

async function select(getTestPaths, ...args) {
  const found = await getTestPaths(...args);
  if (!report) return found;
  report.problem = ""; // with no files, Jest exits before any reporter hears of it
  return { ...found, tests: found.tests.filter((test) => selection.wants(test.path)) };
}

async function watchForCrash(runCLI, ...args) {
  try {
    return await runCLI(...args);
  } catch (error) {
    report?.crashed(error);
    throw error;
  }
}

async function readCoverage(onRunComplete, ...args) {
  await onRunComplete(...args);
  if (hasThreshold(this._globalConfig)) report?.coverage(!this.getLastError());
}

class Reporter {
  static attach = attach;
  /** For each running file, the titles that have had a result so far, with how often. */
  #running = new Map();

  onRunStart() {
    report.problem = "stopped before the end of its run";
  }

  /** A first word on a test, which its file's result may replace. With projects, Jest does not say whose it is. */
  onTestCaseResult(test, result) {
    if (hasProjects || result.invocations > 1) return;
    if (!this.#running.has(test.path)) this.#running.set(test.path, new Map());
    record(test, result, this.#running.get(test.path));
  }

  onTestResult(test, { testResults, testExecError, failureMessage }) {
    this.#running.delete(test.path);
    const seen = new Map();
    const fileFailure = testExecError ? failureMessage || explain(testExecError) : "";
    for (const result of testResults) record(test, result, seen, fileFailure);
    if (fileFailure && !testResults.some((result) => result.status === "passed")) {
      report.test(test.path, test.path, [], testResults.length ? "failed" : "unloaded", fileFailure);
    }
  }

  onRunComplete(_, results) {
    const isWhole = !results.wasInterrupted && results.testResults.length >= results.numTotalTestSuites;
    if (isWhole) report.problem = "";
    const { failure, unchecked, filesRemoved } = results.snapshot;
    if (failure && (unchecked || filesRemoved)) {
      report.test("snapshots", "", ["obsolete snapshots"], "failed", "No test uses some snapshots. See the output.");
    }
  }

  getLastError() {}
}

/** `fileFailure` is an error outside the tests of the file, as in an `afterAll`. */
function record({ path, context: { config } }, result, seen, fileFailure = "") {
  const project = hasProjects && config.displayName ? [config.displayName.name] : [];
  const titles = [...project, ...result.ancestorTitles, result.title];
  const name = titles.join("::");
  seen.set(name, (seen.get(name) ?? 0) + 1);
  const key = [config.id ?? config.name, path, name, seen.get(name)].join("\n");
  report.test(key, path, titles, ...outcomeOf(path, result, fileFailure));
}

function outcomeOf(path, result, fileFailure) {
  if (result.status === "failed") return ["failed", result.failureMessages.join("\n")];
  if (result.status !== "passed") return ["skipped"];
  if (fileFailure) return ["failed", fileFailure];
  return (result.failing ?? isMarkedFailing(path, result.title)) ? ["skipped", "expected to fail"] : ["passed"];
}

/** Before version 30, the result of `test.failing` is that of any passing test. Only the source tells them apart. */
function isMarkedFailing(path, title) {
  if (!failingTitles.has(path)) {
    const source = existsSync(path) ? readFileSync(path, "utf8") : "";
    const titles = [...source.matchAll(FAILING)].map((match) => match[2].replace(/\\(.)/g, "$1"));
    failingTitles.set(path, titles);
  }
  return failingTitles.get(path).includes(title);
}

module.exports = Reporter;
