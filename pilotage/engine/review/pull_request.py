"""Placing a review's findings on the lines of its change's diff."""

from pilotage.engine.session import Log, Tree
from pilotage.records.pull_requests import Place
from pilotage.reviewer import scope
from pilotage.tools.git import hunk_lines
from pilotage.tools.text.notebooks import is_notebook


def places(log: Log, tree: Tree) -> dict[str, Place]:
    """By the finding's id. One has no place if it is outside the diff, or if its line has changed since the review."""
    review, wanted = log.state.review, log.state.start.review
    if not (review and review.standing and wanted):
        return {}
    change = scope.read(tree.workspace, wanted).change
    tree.secrets.learn(change)
    # A notebook's lines are counted in its cells, and not in its JSON.
    files = {file.path: file for file in change if not is_notebook(file.path)}
    shown = hunk_lines.shown(tree.workspace, change, files.keys() & {each.path for each in review.standing})
    found = {}
    for finding in (each for each in review.standing if each.line in shown.get(each.path, ())):
        file = files[finding.path]
        version = file.after or file.before
        assert version
        line, quote = tree.workspace.source_of(version.blob).line(finding.line).strip(), finding.quote.strip()
        if quote in (line, tree.secrets.mask(line)):
            found[finding.id] = Place("RIGHT" if file.after else "LEFT", bool(file.after) and quote == line)
    return found
