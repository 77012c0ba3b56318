// The hook for tsc and vue-tsc. Their only report is what they print, and from version 7 a native program prints it.
// So the command is run again as a child, and its output is passed on and read.

const fs = require("fs");
const path = require("path");
const { stripVTControlCharacters } = require("util");
const { exitLike, leaveEnvironment, runAgain } = require("./patching.cjs");
const { Report } = require("./report.cjs");

const CHECKS_NOTHING =
  /^--?(v|version|h|help|\?|all|init|w|watch|showconfig|listfilesonly|nocheck|clean|dry|lsp|api)$/i;
// `a.ts(1,2): error TS3: text`, or with `--pretty`, `a.ts:1:2 - error TS3: text`. Indented lines go on with the text.
const DIAGNOSTIC = /^(?:(.+?)(?:\((\d+),\d+\):|:(\d+):\d+ -) )?error TS(\d+): (.*(?:\n +\S.*)*)/gm;
const QUOTED_SOURCE = /^ *\x1b\[7m.*/gm;
const STACK = /^\s+at .*:\d+|^goroutine \d+/m;
// It has no file, but is found while types are checked.
const MISSING_GLOBAL_VALUE = 2468;
// The errors of the scanner and the parser. With any of them, no types are checked.
const SYNTAX_ERRORS = new Set([
  1002, 1003, 1005, 1007, 1010, 1011, 1012, 1034, 1068, 1069, 1084, 1109, 1110, 1121, 1124, 1125, 1126, 1127, 1128,
  1129, 1130, 1131, 1132, 1134, 1135, 1136, 1137, 1138, 1139, 1140, 1142, 1144, 1145, 1146, 1160, 1161, 1177, 1178,
  1179, 1180, 1181, 1185, 1198, 1199, 1206, 1209, 1223, 1228, 1260, 1351, 1352, 1353, 1357, 1359, 1381, 1382, 1385,
  1386, 1387, 1388, 1389, 1390, 1433, 1434, 1435, 1436, 1437, 1438, 1439, 1440, 1441, 1442, 1443, 1453, 1472, 1477,
  1478, 1486, 1487, 1488, 1489, 1490, 2427, 2457, 2458, 2657, 2754, 2809, 2819, 6188, 6189, 8002, 8003, 8004, 8005,
  8006, 8008, 8009, 8010, 8011, 8012, 8013, 8016, 8017, 8033, 8034, 8037, 8038, 8039, 17002, 17006, 17007, 17008, 17014,
  17015, 17021, 18009, 18016, 18026, 18029, 18030,
]);

exports.attach = (script) => {
  leaveEnvironment();
  if (process.argv.slice(2).some((word) => CHECKS_NOTHING.test(word))) return;
  const stopsAtErrors = stopsBuildAtErrors(script);
  const child = runAgain([], { stdio: ["inherit", "pipe", "pipe"], encoding: "utf8", maxBuffer: Infinity });
  if (child.error) return;
  try {
    print(1, child.stdout);
    print(2, child.stderr);
    record(child, stopsAtErrors);
  } finally {
    exitLike(child);
  }
};

/** `process.stdout` may lose the end of a long text when the process exits. */
function print(descriptor, text) {
  let rest = Buffer.from(text);
  while (rest.length) {
    try {
      rest = rest.subarray(fs.writeSync(descriptor, rest));
    } catch (error) {
      if (error.code !== "EAGAIN") return;
    }
  }
}

function record(child, stopsAtErrors) {
  const output = stripVTControlCharacters(child.stdout.replace(QUOTED_SOURCE, "")).replaceAll("\r", "");
  const errors = [...output.matchAll(DIAGNOSTIC)].map(([, file, line, prettyLine, code, message]) => ({
    file: file ? path.resolve(file) : "",
    line: Number(line ?? prettyLine ?? 0),
    code: Number(code),
    message,
  }));
  const report = Report.begin("tsc");
  for (const { file, code, message, line } of errors) report.diagnostic(file, `TS${code}`, message, line);
  report.problem = problemOf(child, errors, stopsAtErrors);
  report.end();
}

function problemOf(child, errors, stopsAtErrors) {
  if (child.status === 0) return "";
  if (child.signal || STACK.test(child.stderr)) return "crashed";
  if (!errors.length) return "checked nothing";
  if (errors.some(isAboutConfiguration)) return "rejected its configuration";
  if (errors.some(({ code }) => SYNTAX_ERRORS.has(code))) return "checked no types, because of a syntax error";
  return stopsAtErrors ? "may have left out the projects that depend on one with errors" : "";
}

function isAboutConfiguration({ file, code }) {
  return file ? file.endsWith(".json") : code !== MISSING_GLOBAL_VALUE;
}

/** Before version 5.6, `tsc -b` always does. */
function stopsBuildAtErrors(script) {
  const words = process.argv.slice(2).map((word) => word.toLowerCase());
  if (!words.includes("-b") && !words.includes("--build")) return false;
  const { version } = require(require.resolve("typescript/package.json", { paths: [script] }));
  return words.includes("--stopbuildonerrors") || version.localeCompare("5.6", "en", { numeric: true }) < 0;
}
