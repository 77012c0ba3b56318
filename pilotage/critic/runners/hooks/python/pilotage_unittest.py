"""The hook for unittest's text runner, which Django's runner uses too."""

import importlib.machinery
import os
import re
import sys
import traceback

from pilotage_report import SCRATCH, Report, Selection, leave_environment

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def attach():
    from unittest.runner import TextTestRunner

    plain = TextTestRunner.run

    def run(runner, suite):
        if SCRATCH not in os.environ.get("PYTHONPATH", ""):
            return plain(runner, suite)
        outer = dict(os.environ)
        leave_environment()
        try:
            return Session(runner, suite).run(plain)
        finally:  # a script may run a second suite
            os.environ.update(outer)

    TextTestRunner.run = run


class Session:
    def __init__(self, runner, suite):
        self.runner, self.suite, self.selection = runner, suite, Selection()
        self.report = Report("unittest", self.selection.narrows)
        self.awaited = {}

    def run(self, plain):
        self.narrow(self.suite, lambda test: self.selection.wants(*place(test)))
        for test in members(self.suite):
            self.awaited[test.id()] = place(test)
            self.report.test(*place(test), "listed")
        if self.selection.listing:
            self.narrow(self.suite, lambda test: False)
        make = self.runner._makeResult
        self.runner._makeResult = lambda: self.watch(make())
        self.runner.failfast = False
        if hasattr(self.suite, "failfast"):
            self.suite.failfast = False
        result = plain(self.runner, self.suite)
        self.report.end("was interrupted" if result.shouldStop else "")
        return result

    def narrow(self, suite, wanted):
        """Says whether any test is left. Django's parallel suite keeps its parts as `subsuites`."""
        parts = getattr(suite, "subsuites", getattr(suite, "_tests", None))
        if parts is None:
            return wanted(suite)
        parts[:] = [part for part in parts if self.narrow(part, wanted)]
        return bool(parts)

    def watch(self, result):
        for method, outcome in OUTCOMES.items():
            setattr(result, method, self.recording(getattr(result, method), outcome))
        add_subtest = result.addSubTest

        def on_subtest(test, subtest, error):
            if error:
                file, name = self.awaited.get(test.id()) or place(test)
                self.report.test(file, name + subtest.id()[len(test.id()) :], "failed", describe(error))
            add_subtest(test, subtest, error)

        stop_test = result.stopTest

        def on_stop(test):
            """A test with a failed or skipped subtest gets no result of its own."""
            self.settle(test.id(), "passed", "")
            stop_test(test)

        result.addSubTest, result.stopTest = on_subtest, on_stop
        return result

    def recording(self, method, outcome):
        def record(test, *details):
            detail = describe(details[0]) if details else ""
            if (parent := getattr(test, "test_case", None)) and parent.id() in self.awaited:  # a skipped subtest
                file, name = self.awaited[parent.id()]
                self.report.test(file, name + test.id()[len(parent.id()) :], outcome, detail)
                return method(test, *details)
            # Setting up a class or a module is no test, and its fate is that of the tests in it.
            fixture = re.fullmatch(r"(?:setUp|tearDown)\w+ \((.*)\)", test.id())
            inside = [each for each in self.awaited if each.startswith(f"{fixture[1]}.")] if fixture else []
            for name in inside or [test.id()]:
                if not self.settle(name, outcome, detail) and outcome == "failed":
                    self.report.test(*(("", name) if fixture else place(test)), outcome, detail)
            return method(test, *details)

        return record

    def settle(self, name, outcome, detail):
        if name not in self.awaited:
            return False
        file, name = self.awaited.pop(name)
        self.report.test(file, name, "unloaded" if outcome == "failed" and not name else outcome, detail)
        return True


def members(suite):
    if hasattr(suite, "__iter__"):
        for part in suite:
            yield from members(part)
    else:
        yield suite


def place(test):
    """A test's file and name. A module that could not be loaded stands in the suite as a test with no name."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        return source_of(test._testMethodName), ""
    if kind.__module__ == "doctest":
        return os.path.abspath(test._dt_test.filename or ""), test.id()
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    name = test.id()
    name = name[len(kind.__module__) + 1 :] if name.startswith(f"{kind.__module__}.") else name
    return file and os.path.abspath(file), name.replace(".", "::", 1)


def source_of(module):
    """Without importing it, which has just failed."""
    folders, spec = None, None
    for part in module.split("."):
        spec = importlib.machinery.PathFinder.find_spec(part, folders)
        folders = list(spec.submodule_search_locations or ()) if spec else []
    return os.path.abspath(spec.origin if spec and spec.origin else module)


def describe(error):
    if not isinstance(error, tuple):
        return str(error)
    return "".join(line for line in traceback.format_exception(*error) if f"{os.sep}unittest{os.sep}" not in line)
