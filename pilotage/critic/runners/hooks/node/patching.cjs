// Ways for a hook to get inside a runner, and to keep out of what the runner starts.

const { spawnSync } = require("child_process");
const Module = require("module");
const path = require("path");

const SCRATCH = path.resolve(__dirname, "../..");

/** Replace a method, if there is one. `around` is given the old method, and then the arguments. */
function wrap(owner, name, around) {
  const original = owner?.[name];
  if (typeof original !== "function") return;
  owner[name] = function (...args) {
    return around.call(this, original.bind(this), ...args);
  };
}

/** Call `patch` with each CommonJS module whose path matches, as soon as it has loaded. */
function onLoad(pattern, patch) {
  wrap(Module.prototype, "load", function (load, file) {
    const result = load(file);
    try {
      if (pattern.test(file)) patch(this);
    } catch {
      // A version that we do not know runs without a report.
    }
    return result;
  });
}

/** Whether the script was given one of these flags, with a value or without. */
function hasFlag(...flags) {
  return process.argv.slice(2).some((word) => flags.includes(word.split("=")[0]));
}

/** Run this same command in a child, with more flags for Node. */
function runAgain(flags, options) {
  return spawnSync(process.execPath, [...flags, ...process.execArgv, ...process.argv.slice(1)], options);
}

/** End this process as a child has ended. */
function exitLike(child) {
  if (child.signal) process.kill(process.pid, child.signal);
  process.exit(child.status ?? 1);
}

/** A runner that the tests themselves start is none of our business. What scripts have added, stays. */
function leaveEnvironment() {
  const { env } = process;
  const set = (name, value) => (value ? (env[name] = value) : delete env[name]);
  for (const name of ["PYTHONPATH", "PATH"]) {
    const kept = (env[name] ?? "").split(path.delimiter).filter((each) => !each.includes(SCRATCH));
    set(name, kept.join(path.delimiter));
  }
  set("NODE_OPTIONS", env.NODE_OPTIONS?.replace(env.CHECK_NODE_PRELOAD ?? "", "").trim());
  if (env.RUFF_OUTPUT_FILE?.includes(SCRATCH)) {
    delete env.RUFF_OUTPUT_FILE;
    delete env.RUFF_OUTPUT_FORMAT;
  }
  delete env.CHECK_NODE_PRELOAD;
  delete env.CHECK_NODE_OPTIONS;
  delete env.CHECK_NODE_TEST;
}

module.exports = { exitLike, hasFlag, leaveEnvironment, onLoad, runAgain, wrap };
