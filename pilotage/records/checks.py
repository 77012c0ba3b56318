"""Checks and what came of them."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "known", "inconclusive"]


@dataclass(frozen=True)
class Check:
    """A command that judges the package in `folder` (relative to the root, `.` for the root).

    A slow check runs once, before done. A run is unverified while an essential check proves nothing.
    A trusted check came from the user, and needs no approval and runs outside the sandbox.
    `junit` is a glob for the reports that it writes. A detected check bears only on source files of its `language`,
    if it has one, and `missing` is its program if that is not installed.
    """

    command: str
    folder: str = "."
    slow: bool = False
    essential: bool = True
    trusted: bool = False
    junit: str = ""
    language: str = ""
    missing: str = ""

    @property
    def label(self) -> str:
        return self.command if self.folder == "." else f"{self.command} (in {self.folder})"


@dataclass(frozen=True)
class CheckResult:
    """`known` means that the only failures are those of the old tree. `output` is the id of a stored text.

    `exit_code` is None after a timeout. `detail` is what a reader needs: new failures, or why nothing was proved.
    """

    check: Check
    status: Status
    exit_code: int | None = 0
    output: str = ""
    seconds: float = 0.0
    detail: str = ""


@dataclass(frozen=True)
class Comparison:
    """What `pilotage check` judges: all since the branch left `base`, or else since HEAD."""

    base: str = ""
    prove: bool = False
