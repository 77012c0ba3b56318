"""Maven, through `hooks/bin/mvn`. Surefire's and Failsafe's XML has the results, and the log says what was left out."""

import re

from pilotage.critic.runners import jvm
from pilotage.critic.runners.junit import gathered, read_cases
from pilotage.critic.runners.launch import Runner, UnreadableReport, Words, has_program
from pilotage.critic.runners.recorded import Recording, read_recorded, some_of
from pilotage.records.evidence import RunnerReport, Test

_TESTING_GOAL = re.compile(r"(?:surefire:)?test|.*package|.*integration-test|verify|install|deploy")
_FAILED_GOAL = re.compile(r"^\[ERROR\] Failed to execute goal (?:(\S+) \(.*?\) )?on project (.*)", re.MULTILINE)
_SKIPPED_MODULE = re.compile(r"^\[INFO\] (.+?) \.* ?SKIPPED$", re.MULTILINE)
_CRASH = re.compile(r"^\[ERROR\] .*(?:forked VM terminated|error in the fork|There was a timeout)", re.MULTILINE)
_CRASHED_CLASS = re.compile(r"^\[ERROR\] Crashed tests:\n\[ERROR\] (\S+)", re.MULTILINE)
# The plugins that fail for failing tests, with the goals that have nothing left to do after them.
_LAST_GOALS = {
    "maven-surefire-plugin": ("test", "surefire:test"),
    "maven-failsafe-plugin": ("verify", "failsafe:verify"),
}
# The reports of a build that a test ran, and files that were only copied as resources.
_FOREIGN = re.compile(r"(?:^|/)target/(?:.*/)?(?:target|classes|test-classes)/")


def _is_called(words: Words) -> bool:
    return has_program(words, "mvn", "mvnw") and any(map(_TESTING_GOAL.fullmatch, words))


def _report(recording: Recording) -> RunnerReport:
    sources = jvm.Sources(recording)
    tests: list[Test] = []
    unreadable = ""
    for path, file in gathered(recording).items():
        try:
            cases = [] if _FOREIGN.search(path) else read_cases(file)
            tests += [sources.test(path, each.classname, each.name, each.outcome, each.detail) for each in cases]
        except UnreadableReport as error:
            unreadable = str(error)
    if "Compilation failure" in recording.text("out"):
        tests += jvm.uncompiled(recording)
    return RunnerReport("maven", tuple(tests), problem=_problem(recording, tests) or unreadable)


def _problem(recording: Recording, tests: list[Test]) -> str:
    log, last_goal = recording.text("out"), recording.lines("goals")[-1]
    failures = _FAILED_GOAL.findall(log)
    if failures and _CRASH.search(log):
        crashed = _CRASHED_CLASS.search(log)
        return f"ended in {crashed[1] if crashed else 'a test'}, before the rest of its module had run"
    for goal, message in failures:
        plugin = next((each for each in _LAST_GOALS if f":{each}:" in goal), "")
        if not plugin or "test failures" not in message:
            return f"failed in the module {message[:300]}"
        if last_goal not in _LAST_GOALS[plugin]:
            return f"stopped at the failing tests of {message.partition(':')[0]}, before the end of `{last_goal}`"
    if skipped := _SKIPPED_MODULE.findall(log):
        return f"left out {some_of(skipped)}, because another module failed"
    if recording.failed and not failures:
        error = re.search(r"^\[(?:ERROR|FATAL)\] (.{1,300})", log, re.MULTILINE)
        return f"could not build: {error[1]}" if error else "could not build"
    if recording.failed and "BUILD FAILURE" not in log:
        return "was too quiet to say whether it left modules out"
    if (failures and not any(test.fails for test in tests)) or (not tests and re.search(r"Tests run: [1-9]", log)):
        return "left no report of its tests"
    return ""


MAVEN = Runner(
    "maven",
    _is_called,
    lambda launch: jvm.install(launch, "mvn", "mvnw"),
    lambda launch: read_recorded(launch, "maven", _report),
    language="jvm",
)
