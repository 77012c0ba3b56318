"""The pytest plugin. Under xdist the workers select, and the controller reports."""

import os

import pytest
from pilotage_report import Report, Selection, leave_environment

PROBLEMS = {2: "was interrupted", 3: "crashed", 4: "was called wrongly"}


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """This comes before xdist decides whether to start workers."""
    selection = Selection()
    if selection.listing:
        config.option.collectonly = True
    if (selection.listing or 0 < len(selection.ids) <= 20) and hasattr(config.option, "numprocesses"):
        config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    selection = Selection()
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Selector(selection))
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporter(config, selection))


def _coverage(config):
    """The pytest-cov plugin, if it has a threshold."""
    plugin = config.pluginmanager.getplugin("_cov")
    return plugin if plugin and getattr(plugin.options, "cov_fail_under", None) else None


def _path(node):
    return str(getattr(node, "path", None) or node.fspath)


class Selector:
    def __init__(self, selection):
        self.selection = selection

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session):
        if not session.config.pluginmanager.hasplugin("dsession"):
            leave_environment()

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector):
        """A file that is not wanted is not even imported."""
        path = _path(collector)
        is_file = isinstance(collector, pytest.File) and not path.endswith("__init__.py")
        if is_file and not self.selection.wants_file(path):
            from _pytest.reports import CollectReport

            return CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if self.selection.wants(_path(item), item.nodeid.partition("::")[2])]


class Reporter:
    def __init__(self, config, selection):
        self.config, self.selection = config, selection
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.report = None
        self.paths, self.outcomes, self.collected = {}, {}, set()
        self.failures = 0

    def write(self, nodeid, outcome, detail="", suffix=""):
        file, _, name = nodeid.partition("::")
        if file not in self.paths:
            self.paths[file] = os.path.join(self.root, file)
        self.report.test(self.paths[file], name + suffix, outcome, detail)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self):
        self.report = Report("pytest", self.selection.narrows)

    def pytest_collectreport(self, report):
        if report.passed or report.nodeid in self.collected:  # every worker collects
            return
        self.collected.add(report.nodeid)
        self.failures += report.failed
        self.write(report.nodeid, "unloaded" if report.failed else "skipped", _detail(report))

    def pytest_collection_finish(self, session):
        for item in session.items:
            self.paths[item.nodeid.partition("::")[0]] = _path(item)
            self.write(item.nodeid, "listed")

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids):
        for nodeid in (each for each in ids if each not in self.collected):
            self.collected.add(nodeid)
            self.write(nodeid, "listed")

    def pytest_runtest_logreport(self, report):
        self.failures += report.failed
        if hasattr(report, "context"):  # a subtest
            if not report.passed:
                which = f" {report.context.msg} {report.context.kwargs}"
                self.write(report.nodeid, report.outcome, _detail(report), which)
            return
        outcome, detail = self.outcomes.pop(report.nodeid, ("passed", ""))
        if outcome != "failed" and report.outcome in ("failed", "skipped"):
            outcome, detail = report.outcome, _detail(report)
        if report.when in ("setup", "call"):
            self.outcomes[report.nodeid] = outcome, detail
        else:
            self.write(report.nodeid, outcome, detail)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session, exitstatus):
        problem = PROBLEMS.get(int(exitstatus), "")
        plugin = _coverage(self.config)
        # With xdist, failures to collect are counted in ways of its own.
        has_other_failures = session.testsfailed > self.failures and not self.config.pluginmanager.hasplugin("dsession")
        if plugin and plugin.cov_total is not None and not self.selection.narrows:
            least = plugin.options.cov_fail_under
            short = round(plugin.cov_total, getattr(plugin.options, "cov_precision", None) or 0) < least
            detail = f"Coverage is {plugin.cov_total:.2f}%, and must be {least}%." if short else ""
            self.report.test("", "coverage", "failed" if short else "passed", detail)
        elif not plugin and not problem and has_other_failures:
            self.report.test("", "a pytest plugin's demand", "failed", "A plugin failed the run. See its output.")
        self.report.end(problem)


def _detail(report):
    if hasattr(report, "wasxfail"):
        return f"expected to fail {report.wasxfail}".strip()
    return str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr)
