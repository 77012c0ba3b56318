// The hook for eslint. It sees the results on their way to the user's formatter.

const { hasFlag, leaveEnvironment, onLoad, wrap } = require("./patching.cjs");
const { Report } = require("./report.cjs");

const [WARNING, ERROR] = [1, 2];
const CRASHED = 2;
let report;
/** What was found, before `--quiet` hid the warnings. */
let found = [];

exports.attach = () => {
  if (hasFlag("--init", "--mcp", "--inspect-config", "--print-config")) return;
  leaveEnvironment();
  onLoad(/\/eslint\/lib\/eslint\/(flat-|legacy-)?eslint\.js$/, ({ exports }) => {
    const { prototype } = exports.FlatESLint ?? exports.LegacyESLint ?? exports.ESLint;
    wrap(prototype, "lintFiles", async (lintFiles, ...args) => (found = await lintFiles(...args)));
    wrap(prototype, "loadFormatter", watchFormatter);
  });
  process.on("exit", (code) => {
    if (code === CRASHED) {
      report ??= Report.begin("eslint");
      report.problem = "rejected its configuration, or crashed";
    }
    report?.end();
  });
};

async function watchFormatter(loadFormatter, ...args) {
  const formatter = await loadFormatter(...args);
  wrap(formatter, "format", (format, results, facts) => {
    report ??= Report.begin("eslint");
    record(results, ERROR);
    if (facts?.maxWarningsExceeded) record(found, WARNING);
    report.problem = "";
    return format(results, facts);
  });
  return formatter;
}

function record(results, severity) {
  for (const { filePath, messages } of results) {
    for (const { ruleId, message, line } of messages.filter((each) => each.severity === severity)) {
      report.diagnostic(filePath, ruleId ?? "", message, line);
    }
  }
}
