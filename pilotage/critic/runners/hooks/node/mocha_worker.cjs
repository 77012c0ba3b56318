// Mocha's parallel workers load this, as if it had been given with `--require`.

const { MOCHA, patch } = require("./mocha.cjs");

const file = Object.keys(require.cache).find((each) => MOCHA.test(each));
if (file) patch(require.cache[file]);
