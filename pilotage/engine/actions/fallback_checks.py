"""Where no check proves anything, syntax and a language server can still show that something broke."""

from collections.abc import Mapping
from dataclasses import replace

from pilotage.critic import checks
from pilotage.critic.subject import is_test_path
from pilotage.engine.session import Log, Tree
from pilotage.llm.tokens import clip
from pilotage.records.changes import Change
from pilotage.records.checks import Check, CheckResult
from pilotage.records.errors import ToolError
from pilotage.records.evidence import Evidence, Remark
from pilotage.tools.changes.stale_mentions import leftover_mentions
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.servers.diagnostics import new_errors

_DETAIL_TOKENS = 1500


def results(log: Log, tree: Tree, change: Change, nothing_passed: bool) -> list[CheckResult]:
    # Edits were parsed before they were written; what commands or other people wrote was not.
    unparsed = tuple(file for file in change if file.path in log.state.changed_by_commands or log.state.start.check)
    if not nothing_passed:  # no compiler has read Python that no test imports; and our other parsers can be wrong
        unparsed = tuple(file for file in unparsed if file.path.endswith(".py") and not is_test_path(file.path))
    if errors := new_syntax_errors(tree.workspace, unparsed):
        return [CheckResult(Check("syntax"), "failed", 1, log.texts.put(errors), detail=errors)]
    if not nothing_passed or checks.configured(log.config) == []:
        return []
    log.progress("diagnostics")
    # A person may have let a syntax error through, and is not asked about it twice.
    parsed = tuple(file for file in change if not new_syntax_errors(tree.workspace, (file,)))
    bystanders = sorted({each.path for each in leftover_mentions(tree.workspace, change)})[:20]
    try:
        found = new_errors(tree.workspace, tree.servers, parsed, bystanders)
    except ToolError as error:
        return [CheckResult(Check("diagnostics", essential=False), "inconclusive", detail=str(error))]
    return [
        CheckResult(check, "failed", 1, log.texts.put(detail), detail=clip(detail, _DETAIL_TOKENS))
        if (detail := "\n".join(lines))
        else CheckResult(check, "inconclusive", detail="it sees no new error, but runs nothing")
        for server, lines in found.items()
        for check in [Check(f"{server} diagnostics", essential=False)]
    ]


def with_failures(evidence: Evidence, failures: list[Remark], contested: Mapping[str, bool]) -> Evidence:
    aside = [each.name for each in failures if each.name in contested]
    return replace(
        evidence,
        failing=tuple(each for each in failures if each.name not in aside),
        set_aside=(*evidence.set_aside, *(Remark(name, "it is no test") for name in aside)),
        gaps=(*evidence.gaps, *(f"Nobody has agreed to set {name} aside." for name in aside if not contested[name])),
    )
