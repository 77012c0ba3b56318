// Yarn puts a `node` of its own at the head of a script's PATH. This moves `hooks/bin/node` back in front of it.

const { ChildProcess } = require("child_process");
const path = require("path");
const { wrap } = require("./patching.cjs");

const STAND_INS = path.resolve(__dirname, "../../bin");

exports.attach = () => {
  wrap(ChildProcess.prototype, "spawn", (spawn, options) => {
    options.envPairs = options.envPairs?.map((pair) => pair.replace(/^PATH=/, () => `PATH=${STAND_INS}:`));
    return spawn(options);
  });
};
