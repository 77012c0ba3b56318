"""A requested change to a parameter list, apart from any language."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from pilotage.records.errors import ToolError


@dataclass(frozen=True)
class Request:
    """A change of signature. `add` has parameters as written, and `values` arguments by parameter and path glob."""

    add: Sequence[str] = ()
    remove: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    order: Sequence[str] = ()
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def value(self, name: str, path: str) -> str | None:
        """The argument that the first matching glob sets."""
        for glob, argument in self.values.get(name, {}).items():
            if fnmatchcase(path, glob) or path.startswith(f"{glob.rstrip('/')}/"):
                return argument
        return None

    @property
    def moves_arguments(self) -> bool:
        """Whether a caller that passes its arguments by position must change."""
        return bool(self.remove or self.order or any(not re.search(r"[=?]", each) for each in self.add))

    def check(self, old: Sequence[str], added: Sequence[str], symbol: str, markers: Sequence[str] = ()) -> None:
        """Refuse unknown and doubled names. `markers` may stand in `order` though they are no parameters."""
        if not (self.add or self.remove or self.rename or self.order or self.values):
            raise ToolError("Nothing would change. Give add, remove, rename, order or values.")
        new = [self.rename.get(name, name) for name in old if name not in self.remove] + list(added)
        ordered = [name for name in self.order if name not in markers]
        for names, known in (([*self.remove, *self.rename], old), ([*ordered, *self.values], new)):
            if unknown := [name for name in names if name not in known]:
                raise ToolError(f"{symbol} has no parameter {unknown[0]}. It has: {', '.join(known) or 'none'}.")
        if twice := [name for names in (new, list(self.order)) for name in names if names.count(name) > 1]:
            raise ToolError(f"{symbol} would have two parameters named {twice[0]}.")

    def ordered(self, names: list[str]) -> list[str]:
        """The names in their new order: those in `order` take each other's places, and the others stay."""
        queue = [name for name in self.order if name in names]
        return [queue.pop(0) if name in self.order else name for name in names]
