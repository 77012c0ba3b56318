"""What all parts of one review share: the run, the two trees, and where the repository stands."""

from functools import cache, cached_property

from pilotage.engine.approvals.policies import Policies
from pilotage.engine.review.ledger import Ledger
from pilotage.engine.session import Log, Models, Tree
from pilotage.records.codec import digest
from pilotage.records.flows import Stage
from pilotage.records.reviews import Scope
from pilotage.reviewer import branches, scope as scopes
from pilotage.reviewer.anchors import Code
from pilotage.reviewer.scope import Subject
from pilotage.tools.git import repository
from pilotage.tools.tree.other_tree import Files
from pilotage.tools.tree.view import View

# It stands for the branch where what is under review is not checked out.
PATCH = "a patch"


class ReviewContext:
    """`stage` is the workflow's step, if the review is one. A run that is neither has its own changes reviewed."""

    def __init__(self, log: Log, tree: Tree, models: Models, policies: Policies) -> None:
        self.log, self.tree, self.models, self.policies = log, tree, models, policies
        self.stage, self.ledger = _stage(log), Ledger(tree)
        self.scope = log.state.start.review or Scope(self.stage.base if self.stage else "")
        self.descends_from = cache(self._descends_from)

    @cached_property
    def subject(self) -> Subject:
        if self.is_of_design:
            return Subject(())
        if self.log.state.start.review or (self.stage and self.stage.changes == "tree"):
            subject = scopes.read(self.tree.workspace, self.scope)
        else:
            subject = scopes.reviewable(self.tree.workspace, self.tree.change())
        self.tree.secrets.learn(subject.change)
        return subject

    @property
    def is_of_design(self) -> bool:
        """Whether there is no change to review, but only what a workflow's step says."""
        return bool(self.stage and self.stage.changes == "none")

    @property
    def is_of_whole_tree(self) -> bool:
        """Whether findings in files that are not changed belong in it. A commit or a patch answers only for itself."""
        return self.scope.is_working_tree and not self.stage

    @cached_property
    def changed(self) -> frozenset[str]:
        return frozenset(file.path for file in self.subject.change)

    @cached_property
    def new_files(self) -> Files:
        """What to lay over the working tree for the new tree. The changed files stay as they were read."""
        return {**self.subject.unstaged, **{file.path: file.after for file in self.subject.change}}

    @cached_property
    def old_files(self) -> Files:
        return {**self.new_files, **{file.path: file.before for file in self.subject.change}}

    @cached_property
    def new(self) -> View:
        return View(self.tree.workspace, self.new_files)

    @cached_property
    def old(self) -> View:
        return View(self.tree.workspace, self.old_files)

    @cached_property
    def code(self) -> Code:
        return Code(self.new, self.hash, sorted(self.changed))

    @cached_property
    def old_code(self) -> Code:
        return Code(self.old)

    @cached_property
    def working_code(self) -> Code:
        return Code(self.tree.workspace)

    @cached_property
    def live_branches(self) -> set[str]:
        return branches.existing(self.tree.root) | {self.branch}

    @cached_property
    def hash(self) -> str:
        """It stands for the new tree."""
        return digest(self.head, sorted(self.new_files.items()))

    @cached_property
    def head(self) -> str:
        return repository.head(self.tree.root) if (self.tree.root / ".git").exists() else ""

    @cached_property
    def branch(self) -> str:
        return PATCH if self.scope.patch else branches.current(self.tree.root)

    def _descends_from(self, commit: str) -> bool:
        if self.scope.patch or not commit:
            return False
        if commit == self.head:  # the work that was uncommitted then has either come along, or is not here
            return bool(self.subject.change)
        return repository.merge_base(self.tree.root, commit) == commit


def _stage(log: Log) -> Stage | None:
    """That of the latest review."""
    flow, stages = log.state.start.flow, log.state.stages
    if flow and stages.open and stages.open.kind == "review":
        return flow.stage(stages.open.label)
    ready = log.state.review and log.state.review.ready
    return flow.stage(ready.label) if flow and ready else None
