"""Evidence in a few lines, the same for people and for models."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pilotage.records.evidence import Evidence, Remark

_MOST_NAMED = 5
Look = Literal["good", "warn", "bad"]
_LOOKS: dict[str, Look] = {
    "passed": "good",
    "mended": "good",
    "proven": "good",
    "hunks that a test notices": "good",
    "newly failing": "bad",
    "lost cover": "bad",
}


class Row(NamedTuple):
    heading: str
    text: str
    look: Look


def lines(evidence: Evidence, most: int = _MOST_NAMED, most_lost: int = 0) -> list[Row]:
    """A row for each kind of evidence that there is. Each names at `most` so many tests."""

    def listed(names: Sequence[str], most: int = most) -> str:
        more = f" and {len(names) - most:,} more" if len(names) > most else ""
        return ", ".join(names[:most]) + more

    def explained(remarks: Sequence[Remark], most: int = most) -> str:
        return listed([f"{each.name} ({each.detail.partition(chr(10))[0].rstrip('.')})" for each in remarks], most)

    tests = [count_of_tests(evidence.passed)] if evidence.passed else []
    proven = [
        f"{listed(names)} ({how} on the old code, and {'passes' if len(names) == 1 else 'pass'} now)"
        for names, how in ((evidence.proven, "failed"), (evidence.proven_by_loading, "could not load"))
        if names
    ]
    rows = {
        "passed": listed([*tests, *map(short_command, evidence.passed_checks)]),
        "mended": listed(evidence.mended),
        "newly failing": listed([each.name for each in evidence.failing]),
        "lost cover": explained(evidence.lost, most_lost or most),
        "old failures": listed(evidence.old),
        "flaky": listed(evidence.flaky),
        "contested": explained(evidence.set_aside),
        "not run": explained([Remark(short_command(each.name), each.detail) for each in evidence.not_run]),
        "proven": "; ".join(proven),
        "not proven": evidence.unproven and f"{listed(evidence.unproven)} (new, but passing on the old code too)",
        "hunks that a test notices": f"{evidence.noticed}" if evidence.noticed else "",
        "no test notices": ", ".join(evidence.unnoticed),
    }
    return [Row(heading, text, _LOOKS.get(heading, "warn")) for heading, text in rows.items() if text]


def as_text(evidence: Evidence, most: int = _MOST_NAMED, most_lost: int = 0) -> str:
    return "\n".join(f"{heading}: {text}" for heading, text, _ in lines(evidence, most, most_lost))


def short_command(label: str) -> str:
    """A check's label without the program's folder and long options."""
    words = (word.rpartition("/")[2] if at == 0 else word for at, word in enumerate(label.split()))
    return " ".join(words).partition(" --")[0]


def count_of_tests(count: int) -> str:
    return "1 test" if count == 1 else f"{count:,} tests"
