"""From drafts to checked commits: each commit takes units from later ones until it stands by itself."""

from collections.abc import Sequence, Set
from contextlib import closing
from dataclasses import replace
from functools import cache

from pilotage.critic.subject import Subject
from pilotage.engine.actions import check
from pilotage.engine.actions.trials import Trials
from pilotage.engine.approvals import check_approval
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.review.commit_checks import CommitChecks, Outcome
from pilotage.engine.session import Log, Tree
from pilotage.records.changes import LINK, FileChange, Version
from pilotage.records.checks import Check
from pilotage.records.evidence import Remark
from pilotage.records.series import CheckedCommit, Draft
from pilotage.reviewer import scope
from pilotage.reviewer.split import drafts, text
from pilotage.reviewer.split.parts import Parts
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.git.trees import SUBMODULE, Trees
from pilotage.tools.tree.other_tree import Files


class Builder:
    """For the change from the git tree `first` to the git tree `target`, which is the working tree."""

    def __init__(self, log: Log, tree: Tree, trees: Trees, first: str, target: str) -> None:
        self._log, self._tree, self._trees = log, tree, trees
        self.first, self._target = first, target
        self._in_git = {file.path: file for file in trees.difference(first, target)}
        self.subject = scope.between(tree.workspace, trees, first, target)
        tree.secrets.learn(self.subject.change)
        self.parts = Parts(tree.workspace, self.subject)
        self._checked_out = cache(self._checked_out_version)
        old, self._last = self._instead(first), self._instead(target)
        self._whole = Subject(tree.workspace, tuple(FileChange(path, old[path], self._last[path]) for path in old))

    def approved_checks(self, policies: Policies, fast: bool) -> list[Check]:
        due = check.due_checks(self._log, self._tree, self._whole)
        wanted = [each for each in due if not (fast and each.slow) and (each.essential or not each.missing)]
        return check_approval.approved(self._log, self._tree, policies, wanted)

    def checked(self, wanted: Sequence[Draft], checks: Sequence[Check]) -> list[CheckedCommit]:
        commits: list[CheckedCommit] = []
        later = list(wanted)
        with closing(Trials(self._log, self._tree, self._target, self._whole.old_tree, checks)) as trials:
            judge = CommitChecks(self._whole, checks, trials, self._last)
            while later:
                commit, later = self._standing(commits, later[0], later[1:], judge)
                if commit.tree == self._tree_after(commits):  # its units change nothing by themselves
                    last = commits.pop()
                    commit = replace(last, draft=replace(last.draft, units=last.draft.units + commit.draft.units))
                commits.append(commit)
        return commits

    def _standing(
        self, earlier: list[CheckedCommit], draft: Draft, later: list[Draft], judge: CommitChecks
    ) -> tuple[CheckedCommit, list[Draft]]:
        """A draft as a commit that passes, and the drafts that are left."""
        done, before = {name for each in earlier for name in each.draft.units}, self._tree_after(earlier)
        wanted, moved, why = set(draft.units), list[str](), "which it needs"
        for tried in range(len(self.parts.units) + 1):
            had = len(draft.units)
            draft, later = drafts.taking(draft, later, drafts.with_needs(self.parts, wanted))
            moved += [f"took {text.some(draft.units[had:])} from later commits, {why}"] if draft.units[had:] else []
            tree = self._tree_with(done | set(draft.units))
            if tree == before and later:
                wanted, why = set(later[0].units), "as it changed nothing by itself"
                continue
            outcome = self._outcome(
                before, tree, judge, f"commit {len(earlier) + 1} of {len(earlier) + len(later) + 1}"
            )
            if not (outcome.own and later):
                break
            wanted, why = drafts.suspects(self.parts, later, outcome.own, tried), f"for {outcome.own[0].name}"
        failing = (*outcome.own, *outcome.lasting)
        return CheckedCommit(draft, tree, tuple(outcome.passed), failing, tuple(outcome.gaps), tuple(moved)), later

    def _tree_after(self, commits: list[CheckedCommit]) -> str:
        return commits[-1].tree if commits else self.first

    def _tree_with(self, taken: Set[str]) -> str:
        if taken >= self.parts.units.keys():
            return self._target
        contents, get = self.parts.contents(taken), self._tree.workspace.objects.get
        files = {path: self._in_git[path].after for path in sorted(contents.finished)}
        files |= {path: Version(self._trees.put(get(each.blob)), each.mode) for path, each in contents.partial.items()}
        return self._trees.changed(self.first, files)

    def _outcome(self, before: str, tree: str, judge: CommitChecks, purpose: str) -> Outcome:
        workspace, old, files = self._tree.workspace, self._instead(before), self._instead(tree)
        own = tuple(FileChange(path, old[path], files[path]) for path in files if old[path] != files[path])
        for file in (file for file in own if file.after not in (None, self._last[file.path])):
            if error := new_syntax_errors(workspace, (replace(file, before=self._last[file.path] or file.before),)):
                return Outcome(own=[Remark(error.partition(". After")[0])])
        return judge.outcome(files, Subject(workspace, own), purpose)

    def _instead(self, tree: str) -> Files:
        """What a git tree has at each changed path, as a checkout would write it. Submodules stay as they are."""
        differing = {file.path: file.after for file in self._trees.difference(self._target, tree)}
        return {
            path: self._checked_out(path, differing.get(path, file.after))
            for path, file in self._in_git.items()
            if not any(each and each.mode == SUBMODULE for each in (file.before, file.after))
        }

    def _checked_out_version(self, path: str, version: Version | None) -> Version | None:
        if not version:
            return None
        how = ("blob",) if version.mode == LINK else ("--filters", f"--path={path}")
        return Version(self._tree.workspace.objects.put(self._trees.git("cat-file", *how, version.blob)), version.mode)
