"""A reviewer's scripted replies, and reading what a review printed."""

import json


def finding(line=2, claim="It divides by zero.", severity="high", path="a.py", **more):
    fields = {"path": path, "line": line, "severity": severity, "claim": claim, "evidence": "e", "fix": "f"}
    return json.dumps(fields | more)


def claims(outcome):
    return [each["claim"] for each in outcome.of("finding")]


def statuses(outcome):
    """Of closed findings too."""
    return {each["claim"]: each["status"] for each in outcome.of("finding") + outcome.of("closed_finding")}


def recheck(fixed, why="So it looks."):
    return json.dumps({"fault": 1, "fixed": fixed, "why": why})


def reviewer(on_change="none", on_earlier="", on_finding=()):
    """One reply for a change, one for earlier findings, and those of the probe's writer in turn."""

    def reply(prompt):
        if "# Finding\n" in prompt:
            return on_finding[min(prompt.count("\n# Your "), len(on_finding) - 1)]
        return on_earlier if "# Earlier faults" in prompt else on_change

    return reply
