"""Knowing a test or a diagnostic again after a change, and in the words of a task."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from difflib import SequenceMatcher

from pilotage.critic.subject import Subject, is_test_path
from pilotage.records.evidence import Diagnostic, Test

_ALIKE = 0.7
_MOST_COMPARED = 2500


def own_name(test: Test) -> str:
    """A test's name without its file, its classes and its parameters."""
    return re.sub(r"\[.*| [(#].*", "", test.id.removeprefix(test.file), flags=re.DOTALL).rpartition("::")[2]


def is_named(test: Test, task: str) -> bool:
    """Whether a task names a test. A title that is one everyday word, such as `works`, does not count."""
    name = own_name(test)
    if name not in task or not re.search(r"\w[_ ]\w|[a-z][A-Z]", name):
        return False
    # A task that gives parameters means only those.
    case = test.id[test.id.find(f"{name}[") :] if f"{name}[" in test.id else name
    return bool(re.search(rf"(?<!\w)(?:{re.escape(name)}(?![\w\[]|\.\w)|{re.escape(case)}(?![\w.]))", task))


def successors(subject: Subject, gone: Sequence[Test], appeared: Sequence[Test]) -> dict[str, str]:
    """For each test that was renamed or moved, its new id: one with the same name, or else with much the same body."""
    found: dict[str, str] = {}
    free = {test.id: test for test in appeared}
    for key in (lambda test: test.id.removeprefix(test.file), own_name):
        waiting: dict[str, list[str]] = {}
        for test in free.values():
            waiting.setdefault(key(test), []).append(test.id)
        for test in gone:
            if test.id not in found and waiting.get(key(test)):
                found[test.id] = free.pop(waiting[key(test)].pop(0)).id
    left = [test for test in gone if test.id not in found]
    if len(left) * len(free) > _MOST_COMPARED:
        return found
    changed = [file.path for file in subject.change]
    bodies = {name: _body(test, [subject.new_text(p) for p in (test.file, *changed)]) for name, test in free.items()}
    for test in left:
        body = _body(test, [subject.old_text(path) for path in (test.file, *changed)])
        likeness = {name: SequenceMatcher(None, body, other).ratio() for name, other in bodies.items() if body}
        if likeness and max(likeness.values()) >= _ALIKE:
            found[test.id] = max(likeness, key=likeness.__getitem__)
            del bodies[found[test.id]]
    return found


def is_plainly_the_same(subject: Subject, old: Test, new: Test) -> bool:
    """Whether a successor has the same name and parameters, or the same body but for what the change renames."""
    if old.id.rpartition("::")[2] == new.id.rpartition("::")[2] or not is_test_path(old.file):
        return True
    if own_name(old) == own_name(new):  # other parameters
        return old.file not in subject.old_tree
    one, other = (
        [word for word in _body(test, [text(test.file)]) if word not in subject.renamed_words]
        for test, text in ((old, subject.old_text), (new, subject.new_text))
    )
    return one == other


def parent_of(name: str, known: Container[str]) -> str:
    """The test of which this is a subtest, if it is one."""
    starts = (name[: match.start()] for match in re.finditer(r" (?!#)|::", name))
    return next((start for start in starts if "::" in start and start in known), "")


def _body(test: Test, texts: list[str]) -> list[str]:
    """The words and signs from the test's name to the end of what is indented below it."""
    name = re.escape(own_name(test))
    pattern = re.compile(rf"^([ \t]*).*?(?<!\w){name}(?![\w\]])(.*(?:\n(?:\1[ \t].*|\r?$))*)", re.MULTILINE)
    match = next(filter(None, map(pattern.search, texts)), None) if name else None
    return re.findall(r"\w+|[^\w\s(){}\[\]:;,]+", match[2])[:500] if match else []


def new_diagnostics(subject: Subject, old: Sequence[Diagnostic], new: Sequence[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics that the old tree lacks, wherever in their file they stand. One more of an old kind is new."""

    def key(each: Diagnostic, path: str) -> tuple[str, ...]:
        if path in subject.refactored:  # it may have moved with its code, and name what was renamed
            return (each.rule,)
        return path, each.rule, re.sub(r"(?<![\w.])\d+", "", each.message)

    known, found = Counter(key(each, each.file) for each in old), []
    for each in new:
        known[same := key(each, subject.origins.get(each.file, each.file))] -= 1
        if known[same] < 0:
            found.append(each)
    return found


def fails_alike(one: Test, other: Test) -> bool:
    """Whether two failures end in the same words, numbers aside."""
    first, second = (re.sub(r"0x\w+|\d+", "", test.detail)[-200:] for test in (one, other))
    return first == second
