// Node loads this at its start. If the process is a runner, it attaches the hook for it.
//
// The files of this folder run in the project's own Node, so they use the standard library of 18 alone.

const fs = require("fs");

// The script that starts a runner, and its hook.
const HOOKS = [
  [/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, "./jest.cjs"],
  [/\/vitest\/vitest\.mjs$/, "./vitest.cjs"],
  [/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/, "./mocha.cjs"],
  [/\/eslint\/bin\/eslint\.js$/, "./eslint.cjs"],
  [/\/(typescript\/bin\/tsc|vue-tsc\/bin\/vue-tsc\.js)$/, "./tsc.cjs"],
  [/\/(bin\/yarn|yarn-[\d.]+|corepack\/dist\/yarn)(\.c?js)?$/, "./yarn.cjs"],
];

function attach() {
  if (process.execArgv.includes("--test") || process.env.CHECK_NODE_TEST) {
    require("./node_test.cjs").attach();
  } else if (process.argv[1]) {
    const script = fs.realpathSync(require.resolve(process.argv[1]));
    const found = HOOKS.find(([pattern]) => pattern.test(script));
    if (found) require(found[1]).attach(script);
  }
}

// Without the variable a runner has begun, and this process is its tests' own.
if (process.env.CHECK_NODE_PRELOAD && require("worker_threads").isMainThread) {
  try {
    attach();
  } catch {
    // The command runs as it would without us, and only its exit code counts.
  }
}
