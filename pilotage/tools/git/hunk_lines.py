"""Which lines git's own diff of a Change shows. A pull request takes comments only on those."""

import re
import tempfile
from collections.abc import Collection

from unidiff.patch import PatchSet

from pilotage.records.changes import Change
from pilotage.tools.git.command import names
from pilotage.tools.git.trees import Trees
from pilotage.tools.tree.workspace import Workspace


def shown(workspace: Workspace, change: Change, paths: Collection[str]) -> dict[str, set[int]]:
    """For each of some paths, the numbers after the change; in a deleted file, those before it."""
    with tempfile.TemporaryDirectory(prefix="pilotage-") as scratch:
        folder = workspace.objects.folder
        env = {"GIT_DIR": str(folder), "GIT_INDEX_FILE": f"{scratch}/index", "GIT_LITERAL_PATHSPECS": "1"}
        trees = Trees(folder, env)
        empty = trees.of_commit("")
        old = trees.changed(empty, {file.path: file.before for file in change if file.before})
        new = trees.changed(empty, {file.path: file.after for file in change if file.after})
        fields, found = iter(names(trees.git("diff-tree", "-r", "-z", "-M", "--name-status", old, new))), {}
        for status in fields:
            pair = [next(fields), next(fields)] if status.startswith("R") else [next(fields)]
            if pair[-1] in paths:
                diff = trees.git("diff-tree", "-p", "-M", "--unified=3", old, new, "--", *pair)
                found[pair[-1]] = _numbers(diff, is_deleted=status == "D")
        return found


def _numbers(diff: bytes, is_deleted: bool) -> set[int]:
    rows = (
        row for file in PatchSet(re.findall(r".*\n", diff.decode("utf-8", "replace"))) for hunk in file for row in hunk
    )
    return {number for row in rows if (number := row.source_line_no if is_deleted else row.target_line_no)}
