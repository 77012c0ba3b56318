"""Gradle, through `hooks/bin/gradle` and the init script `hooks/gradle/report.gradle`."""

import re
from typing import Any

from pilotage.critic.runners import jvm
from pilotage.critic.runners.launch import Launch, Runner, Words, has_program
from pilotage.critic.runners.recorded import Recording, first_line, json_objects, read_recorded, some_of
from pilotage.records.evidence import RunnerReport

_TESTING_TASK = re.compile(r"(?!-)(?:.*[tT]est.*|(?:.*:)?(?:check|build))")


def _is_called(words: Words) -> bool:
    return has_program(words, "gradle", "gradlew") and any(map(_TESTING_TASK.fullmatch, words[1:]))


def _prepare(launch: Launch) -> None:
    jvm.install(launch, "gradle", "gradlew")
    # This reaches the calls that we do not stand in for, too. A daemon would see another tree.
    options = launch.environment.get("GRADLE_OPTS", "")
    launch.environment["GRADLE_OPTS"] = f"{options} -Dorg.gradle.daemon=false".strip()


def _report(recording: Recording) -> RunnerReport:
    events, sources = list(json_objects(recording.lines("events"))), jvm.Sources(recording)
    for task in filter(_has_broken, events):
        # Gradle takes the test that ended its JVM for skipped.
        for each in (each for each in events if each.get("outcome") == "skipped"):
            if f"{each['class']}.{each['name']}" == task["last"]:
                each.update(outcome="failed", detail="\n".join(task["causes"]))
    tests = [
        sources.test(recording.relative(each["folder"]), each["class"], each["name"], each["outcome"], each["detail"])
        for each in events
        if "outcome" in each
    ]
    if any("Compilation" in cause for each in events for cause in each.get("causes", [])):
        tests += jvm.uncompiled(recording)
    return RunnerReport("gradle", tuple(tests), problem=_problem(events))


def _has_broken(event: dict[str, Any]) -> bool:
    """Whether this is a task that failed for another reason than its tests' results."""
    return "failed" in event and not event["causes"][-1].startswith("There were failing tests")


def _problem(events: list[dict[str, Any]]) -> str:
    ending = next((each for each in events if "ended" in each), None)
    if not ending:
        return "stopped before the end of its build"
    if task := next(filter(_has_broken, events), None):
        place = f"{task['failed']}, at {task['last']}" if task["last"] else task["failed"]
        return f"failed in {place}: {first_line(task['causes'][-1])}"
    if left_out := [each["left_out"] for each in events if "left_out" in each]:
        return f"left out {some_of(left_out)}, because another task failed"
    return f"could not build: {first_line(ending['causes'][-1])}" if ending["causes"] else ""


GRADLE = Runner("gradle", _is_called, _prepare, lambda launch: read_recorded(launch, "gradle", _report), language="jvm")
