"""What a plan tool declares about itself, and what it is given.

A tool's signature is public, and the first line of its docstring is in every prompt. A call that is cut short is made
again, so each must bear repeating.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from pilotage.engine.actions.write import write_change
from pilotage.engine.approvals.policies import Policies
from pilotage.engine.session import Log, Models, Tree
from pilotage.engine.session.conversation import Conversation
from pilotage.records.changes import Change
from pilotage.records.events import Audience
from pilotage.records.fragments import Fragment
from pilotage.records.policies import ToolCall
from pilotage.tools.tree.workspace import Workspace

Fragments = Fragment | list[Fragment]
Judged = Literal["by_arguments", "by_findings", "by_effects"]


@dataclass(frozen=True)
class ToolContext:
    """A tool's first argument, which plans do not see. Its `remarks` are shown beside the result."""

    log: Log
    tree: Tree
    models: Models
    policies: Policies
    conversation: Conversation
    call: ToolCall
    remarks: list[str] = field(default_factory=list)

    @property
    def workspace(self) -> Workspace:
        return self.tree.workspace

    def write(self, compute: Callable[[], Change], recompute: bool = False) -> None:
        write_change(self.log, self.tree, self.policies, self.call, compute, recompute)


@dataclass(frozen=True)
class PlanTool:
    function: Callable[..., Any]
    acts: bool
    judged: Judged
    told: Audience
    cue: str


def tool(
    *, acts: bool, judged: Judged = "by_arguments", told: Audience = "everyone", cue: str = ""
) -> Callable[[Any], PlanTool]:
    """A plan that calls no tool that `acts` only reads, and the auto-critic is not asked about it.

    Policies judge a call by its arguments; a search also by the files that it finds. A tool that is judged by its
    effects leaves that to the action which writes its change or runs its command.

    A tool that few tasks need has a `cue`, a pattern that holds in any language. Until the person's words match
    it, a prompt only names the tool.
    """
    return lambda function: PlanTool(function, acts, judged, told, cue)
