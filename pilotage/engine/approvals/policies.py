"""Policies: an ordered list, of which the first that does not defer decides.

A call is judged piece by piece (each command of a chain, each file of an edit), and the strictest result stands.
"""

import difflib
import fnmatch
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, get_args

from pilotage.config import Rule
from pilotage.engine.approvals import gates
from pilotage.engine.approvals.kinds import ToolGate
from pilotage.engine.session import Log, Tree
from pilotage.engine.session.services import policy_name
from pilotage.records.codec import digest
from pilotage.records.errors import ToolError
from pilotage.records.fragments import Fragment
from pilotage.records.policies import Decision, Policy, ToolCall, Verdict
from pilotage.tools.shell import bash, hazards
from pilotage.tools.text import globs

DEFER = Decision("defer")
DESTRUCTIVE = Decision("request", "This can destroy uncommitted work.")
REVEALING = Decision("request", "git holds files that `exclude` hides, and this could print them.")
_OWN_RULES = Decision("request", "This changes Pilotage's own rules.")
# A person may answer these once for all.
WAIVABLE = DESTRUCTIVE, REVEALING
_STRICTEST_FIRST = ("reject", "request", "defer", "approve")


@dataclass(frozen=True)
class _Piece:
    path: str = ""
    part: bash.Part | None = None


_Judge = Callable[[_Piece], Decision]


class Policies:
    """Those that a program `added` come first, then those of the settings, and last the built-in ones."""

    def __init__(self, log: Log, tree: Tree, added: Iterable[Policy]) -> None:
        self._log, self._tree, self._added = log, tree, added

    def enforce(self, call: ToolCall) -> Decision:
        """The decision on a call, unless it is rejected."""
        if (decision := self.judge(call)).verdict == "reject":
            raise ToolError(
                f"A policy rejects this{f': {decision.reason}' if decision.reason else '.'} Find another way."
            )
        return decision

    def admit(self, call: ToolCall, paths: tuple[str, ...] = (), by_default: bool = True) -> None:
        """Let a call through that is neither an edit nor a command, or open a gate."""
        decision = self.enforce(replace(call, paths=paths))
        asked = decision.verdict == "request"
        if asked or (decision.verdict == "defer" and not by_default):
            written = f"{call.tool}({', '.join(f'{name}={value!r}' for name, value in call.input.items())})"
            key = digest(call.tool, [], dict(call.input))
            gates.require(self._log, ToolGate(key, written, decision.reason, for_person=asked))

    def readable(self, found: Iterable[Fragment]) -> list[Fragment]:
        """What a lookup found, without the files that a rule on paths keeps a plan from reading unasked."""
        rules = [rule for rule in self._log.settings.policies if rule.path]

        def is_open(path: str) -> bool:
            verdicts = (_by_rule(rule, ToolCall("read", {"path": path}), _Piece(path)).verdict for rule in rules)
            return next((each for each in verdicts if each != "defer"), "approve") == "approve"

        return [fragment for fragment in found if is_open(fragment.path)]

    def judge(self, call: ToolCall) -> Decision:
        pieces = [_Piece(path) for path in call.paths]
        if call.tool == "shell":
            parts = bash.parts(call.input["command"])
            pieces = [_Piece(self._redirected(part), part) for part in parts]
            commands, paths = (part.text for part in parts), (piece.path for piece in pieces)
            call = replace(call, commands=tuple(filter(None, commands)), paths=tuple(filter(None, paths)))
        judges = list(self._judges(call))
        decisions = [
            next((decision for each in judges if (decision := each(piece)).verdict != "defer"), DEFER)
            for piece in pieces or [_Piece()]
        ]
        return min(decisions, key=lambda decision: (_STRICTEST_FIRST.index(decision.verdict), decision in WAIVABLE))

    def _judges(self, call: ToolCall) -> Iterator[_Judge]:
        for policy in self._added:
            yield _whole(policy_name(policy), policy, call)
        for rule in self._log.settings.policies:
            if rule.python:
                yield _whole(rule.python, partial(self._from_file, rule.python), call)
            else:
                yield partial(_by_rule, rule, call)
        if call.diff:
            yield lambda piece: _OWN_RULES if piece.path == "pilotage.toml" else DEFER
        if call.tool == "shell":
            yield partial(self._by_default, call.input["command"])

    def _from_file(self, place: str, call: ToolCall) -> Any:
        file, _, function = place.rpartition(":")
        if file not in self._log.sources.code:
            raise FileNotFoundError(f"cannot read {file}")
        return _module(file, self._log.sources.code[file])[function](call)

    def _by_default(self, command: str, piece: _Piece) -> Decision:
        """A pattern with a `*` does not cover a hazard; the command written out in full does."""
        assert piece.part
        allowed, part = self._log.settings.allow, piece.part
        if command.strip() in allowed or part.text in allowed or self._tree.facts.get("always", command):
            return Decision("approve")
        ours = {file.path for file in self._tree.change() if not file.before}
        elsewhere = any(each.resembles("cd *") or each.resembles("pushd *") for each in bash.parts(command))
        if hazards.destroys_work(self._tree.workspace, part, ours, elsewhere):
            return DESTRUCTIVE
        if hazards.reveals_excluded(self._tree.workspace, part):
            return REVEALING
        return Decision("approve") if any(map(part.is_covered, allowed)) else DEFER

    def _redirected(self, part: bash.Part) -> str:
        targets = [words[1] for words in part.readings if words[0] in "<>" and len(words) == 2]
        return (
            os.path.relpath(os.path.realpath(self._tree.root / targets[0].replace("\0", "")), self._tree.root)
            if targets
            else ""
        )


def misspelt(rules: Iterable[Rule], tools: Iterable[str]) -> Iterator[str]:
    """A rule may be for another program's tool, so a name is doubted only if it is near one of ours."""
    known = [*tools, "coder", "change", "shell_writes"]
    for name in (each.strip() for rule in rules for each in rule.tool.split(",")):
        if not fnmatch.filter(known, name) and (close := difflib.get_close_matches(name.lower(), known, 1, 0.7)):
            yield f"A policy is for {name}, which is no tool, so it has no effect. Did you mean {close[0]}?"


def _whole(name: str, policy: Policy, call: ToolCall) -> _Judge:
    """A function sees the whole call, once."""

    @cache
    def decision() -> Decision:
        try:
            answer: Any = policy(call) or DEFER
            made = (
                answer if isinstance(answer, Decision) else Decision(*([answer] if isinstance(answer, str) else answer))
            )
            if made.verdict not in get_args(Verdict):
                raise ValueError(f"it returned {answer!r}, which is none of {', '.join(get_args(Verdict))}")
        except (Exception, SystemExit) as error:
            return Decision("request", f"The policy {name} failed, so it is up to you. {type(error).__name__}: {error}")
        return replace(made, reason=str(made.reason))

    return lambda _: decision()


@cache
def _module(file: str, source: bytes) -> dict[str, Any]:
    """From the bytes that were trusted, whatever the file holds by now."""
    namespace: dict[str, Any] = {"__name__": __name__, "__file__": file}
    exec(compile(source, file, "exec"), namespace)
    return namespace


def _by_rule(rule: Rule, call: ToolCall, piece: _Piece) -> Decision:
    assert rule.decision
    names = [call.tool, *(["change"] if call.diff else [])]
    if not any(fnmatch.fnmatchcase(name, each.strip()) for name in names for each in rule.tool.split(",")):
        return DEFER
    # A command's words may be paths. That guess is good for refusing, but not for allowing.
    words = [word for words in piece.part.readings for word in words[1:]] if piece.part else []
    paths = filter(None, [piece.path, *(map(os.path.normpath, words) if rule.decision != "approve" else ())])
    if rule.path and not any(map(globs.compiled(rule.path).fullmatch, paths)):
        return DEFER
    matches = bash.Part.is_covered if rule.decision == "approve" else bash.Part.resembles
    if rule.command and not (piece.part and matches(piece.part, rule.command)):
        return DEFER
    if not all(
        name in call.input and fnmatch.fnmatchcase(str(call.input[name]), want) for name, want in rule.input.items()
    ):
        return DEFER
    return Decision(rule.decision, rule.reason or ("A policy asks for this." if rule.decision == "request" else ""))
