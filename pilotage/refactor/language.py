"""What a language must provide to be refactored. `operations.py` lists the languages, and `lsp.py` is the default."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from pilotage.records.errors import ToolError
from pilotage.refactor.draft import Draft
from pilotage.refactor.signatures import Request
from pilotage.refactor.targets import Target


@dataclass(frozen=True)
class FileMove:
    """A move of a file or a whole folder. `paths` has the old and new path of each file."""

    source: str
    target: str
    paths: Mapping[str, str]


@dataclass(frozen=True)
class SymbolMove:
    """A move of symbols from one module to another. With no `names`, the whole module moves.

    `helpers` says whether the definitions that the symbols use come along, were tried and stay, or were not asked for.
    """

    source: str
    names: list[str]
    target: str
    reexport: bool
    helpers: Literal["along", "staying", "unasked"]

    @property
    def cycle_remedy(self) -> str:
        along = "Move the helpers along (the option `helpers`), or choose another target."
        return along if self.helpers == "unasked" else "Choose another target."


class CycleError(ToolError):
    """A move that would make an import cycle."""

    def __init__(self, cycle: str, remedy: str) -> None:
        super().__init__(f"That would make an import cycle: {cycle}. Nothing was changed. {remedy}")


class Language(Protocol):
    """Each method edits the draft where it has proof, leaves the other places, or refuses with a ToolError.

    Strings, comments and docs are searched afterwards, in the same way for all languages.
    """

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Those of the files that can use this language's names."""

    def rename(self, draft: Draft, target: Target, new: str) -> None: ...

    def change_signature(self, draft: Draft, target: Target, request: Request) -> None: ...

    def mend_after_move(self, draft: Draft, move: FileMove) -> None:
        """Mend the imports of files that have moved in the draft. It is asked about files of any language."""

    def move_symbols(self, draft: Draft, move: SymbolMove) -> list[str]:
        """Move symbols to another module, and return the names that moved."""

    def gather_into_class(self, draft: Draft, path: str, functions: list[str], owner: str) -> None:
        """Make functions of a module the static methods of a class."""
