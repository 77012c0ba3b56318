// The hook for Vitest: a reporter, added to the command line, that also changes the configuration as it starts.

const path = require("path");
const { pathToFileURL } = require("url");
const { hasFlag, leaveEnvironment, wrap } = require("./patching.cjs");
const { Report, Selection, explain } = require("./report.cjs");

const NEWEST_MAJOR = 4;
const OTHER_COMMANDS = ["bench", "list", "init", "complete", "watch", "dev"];
const OTHER_FLAGS = ["--help", "-h", "--version", "-v", "--merge-reports", "--mergeReports", "--standalone"];
const firstModes = new Map();

exports.attach = (script) => {
  const home = path.dirname(script);
  const major = parseInt(require(path.join(home, "package.json")).version);
  const command = process.argv.slice(2).find((word) => !word.startsWith("-"));
  if (major < 1 || major > NEWEST_MAJOR || OTHER_COMMANDS.includes(command)) return;
  if (hasFlag(...OTHER_FLAGS, "--clearCache", "--listTags", "--list-tags")) return;
  Object.assign(Reporter, { home, displacesOthers: !hasFlag("--reporter") });
  globalThis[Symbol.for("pilotage.vitest")] = Reporter;
  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  process.argv.splice(end, 0, `--reporter=${path.join(__dirname, "vitest_reporter.mjs")}`);
};

class Reporter {
  #vitest;
  #report;
  #files = [];
  #errors = new Set();

  async onInit(vitest) {
    const selection = Selection.unlessMeasured();
    this.#vitest = vitest;
    if (vitest.config.shard) selection.widen(); // fewer files would fall into other shards
    this.#watchCoverage(selection);
    for (const { config } of [vitest, ...vitest.projects]) config.bail = 0;
    wrap(vitest.specifications ?? vitest, "filterTestsBySource", async (filter, ...args) =>
      this.#select(await filter(...args), selection),
    );
    this.#report = Report.begin("vitest", selection.narrows).endAtExit();
    leaveEnvironment();
    if (Reporter.displacesOthers) await restoreReporters(vitest);
  }

  #select(found, selection) {
    const fileOf = (each) => each.moduleId ?? each[1];
    const kept = found.filter((each) => selection.wants(fileOf(each)));
    this.#files = kept.map(fileOf);
    if (!kept.length) {
      this.#report.problem = "";
      this.#vitest.config.passWithNoTests ||= selection.narrows;
    }
    return kept;
  }

  /** Vitest tells of a missed threshold only by setting the exit code. */
  #watchCoverage(selection) {
    const provider = this.#vitest.coverageProvider;
    const { thresholds } = provider?.options ?? {};
    if (!Object.values(thresholds ?? {}).some(Boolean)) return;
    if (selection.only.size) {
      provider.options.thresholds = undefined;
      return;
    }
    selection.widen();
    wrap(provider, "reportCoverage", async (reportCoverage, ...args) => {
      const earlier = process.exitCode;
      process.exitCode = 0;
      try {
        await reportCoverage(...args);
        this.#report.coverage(!process.exitCode);
      } finally {
        process.exitCode ||= earlier;
      }
    });
  }

  onCollected(files = []) {
    for (const file of files) this.#recordAll(file);
  }

  onTaskUpdate(updates) {
    for (const [id] of updates) {
      const task = this.#vitest.state.idMap.get(id);
      if (task && (!task.tasks || task.result?.state === "fail")) this.#recordAll(task);
    }
  }

  onFinished(files = [], errors = []) {
    this.onCollected(files);
    if (!this.#vitest.config.dangerouslyIgnoreUnhandledErrors) {
      for (const error of errors.filter((each) => !this.#errors.has(each))) this.#report.unhandled(explain(error));
    }
    this.#errors = new Set(errors);
    const finished = new Set(files.filter((file) => file.result || file.mode !== "run").map((file) => file.filepath));
    if (this.#files.every((file) => finished.has(file))) this.#report.problem = "";
  }

  // From version 3, these two say the same as `onCollected` and `onFinished`. Version 4 has only these.
  onTestModuleCollected(module) {
    this.onCollected([module.task]);
  }

  onTestRunEnd(modules, errors) {
    const files = modules.map((module) => module.task);
    this.onFinished(files, errors);
  }

  /** Record a test, or all the tests of a suite or a file. */
  #recordAll(task) {
    const chain = chainOf(task);
    const [file] = chain;
    const project = this.#vitest.projects.length > 1 && file.projectName ? [file.projectName] : [];
    const titles = [...project, ...chain.slice(1).map((each) => each.name)];
    const record = (...fields) => this.#report.test(task.id, file.filepath, ...fields);
    if (!task.tasks) return record(titles, ...outcomeOf(task, chain));
    for (const each of task.tasks) this.#recordAll(each);
    if (!failureOf(task) || hasTestToRun(task)) return;
    if (task === file) record([], "unloaded", failureOf(task));
    else record(titles, "failed", failureOf(task));
  }
}

/** The file, the suites and the task itself. */
function chainOf(task) {
  if (task.filepath) return [task];
  const parent = task.suite?.id ? task.suite : task.file; // version 1 has a nameless suite between the two
  return [...chainOf(parent), task];
}

function failureOf(task) {
  return task.result?.state === "fail" ? (task.result.errors ?? []).map((error) => explain(error)).join("\n") : "";
}

/** Whether the source skips it. Vitest later gives the same mode to the tests behind a failed hook. */
function isSkipped(task) {
  if (!firstModes.has(task.id)) firstModes.set(task.id, task.mode);
  return ["skip", "todo"].includes(firstModes.get(task.id));
}

function hasTestToRun(task) {
  return task.tasks ? task.tasks.some(hasTestToRun) : !isSkipped(task);
}

function outcomeOf(test, chain) {
  const state = test.result?.state;
  if (state === "fail") return ["failed", failureOf(test)];
  if (isSkipped(test)) return ["skipped"];
  const hookFailure = chain.map(failureOf).find(Boolean);
  if (hookFailure) return ["failed", hookFailure];
  if (state === "skip" || state === "todo" || chain.some(isSkipped)) return ["skipped"];
  if (state !== "pass") return ["listed"];
  return test.fails ? ["skipped", "expected to fail"] : ["passed"];
}

/** A reporter on the command line displaces those of the configuration, so they are started here. */
async function restoreReporters(vitest) {
  const { ReportersMap } = await import(pathToFileURL(path.join(Reporter.home, "dist/reporters.js")));
  const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
  const load = (name) => (vitest.import ? vitest.import(name) : vitest.runner.executeId(name));
  for (const entry of configured.length ? configured : ["default"]) {
    const [name, options = {}] = [entry].flat();
    let reporter = name;
    if (typeof name === "string") {
      const Class = ReportersMap[name] ?? (await load(name === "html" ? "@vitest/ui/reporter" : name)).default;
      reporter = new Class(options);
    }
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}
