"""Reading the Markdown files of skills and commands, with their front matter."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pilotage.records.errors import ToolError
from pilotage.tools.text.source import is_binary
from pilotage.tools.tree.workspace import Workspace

MAX_BYTES = 1_000_000
CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?:[ \t].*|(?=\n)))*)", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    """A file or folder. One of a repository has its `workspace`, out of which no link may lead."""

    path: Path
    workspace: Workspace | None = None

    def __truediv__(self, name: str | Path) -> "Place":
        return Place(self.path / name, self.workspace)

    def __str__(self) -> str:
        return str(self.path.relative_to(self.workspace.root) if self.workspace else self.path)

    def sibling(self, name: str) -> "Place | None":
        """The file that this one means by a name, if there is one. A repository's cannot name one outside."""
        path = Path(os.path.normpath(self.path.parent / (name if self.workspace else os.path.expanduser(name))))  # noqa: PTH111
        is_allowed = not self.workspace or path.is_relative_to(self.workspace.root)
        return Place(path, self.workspace) if is_allowed and os.path.isfile(path) else None  # noqa: PTH113

    def children(self) -> list["Place"]:
        """None if this is no folder that may be read."""
        try:
            return [self / each.name for each in sorted(self._real().iterdir()) if not each.name.startswith(".")]
        except (OSError, ToolError):
            return []

    def read(self) -> str:
        file = self._real()
        try:
            if not file.is_file():
                raise ToolError(f"There is no file {self}.")
            if file.stat().st_size > MAX_BYTES:
                raise ToolError(f"{self} is over {MAX_BYTES:,} bytes, the limit. Shorten it.")
            text = file.read_text("utf-8-sig")
        except OSError as error:
            raise ToolError(f"Cannot read {self}: {error.strerror}.") from None
        except UnicodeDecodeError:
            text = "\0"
        if is_binary(text.encode()):
            raise ToolError(f"{self} is not UTF-8 text. Save it as UTF-8.")
        return text

    def _real(self) -> Path:
        return self.workspace.root / self.workspace.resolve(str(self)) if self.workspace else self.path


@dataclass(frozen=True)
class Document:
    """`fields` are those of the front matter, each as one line of text."""

    fields: dict[str, str]
    body: str

    @property
    def description(self) -> str:
        return self.fields.get("description") or self.body.partition("\n")[0].lstrip("# ").strip()

    def says(self, field: str, value: bool) -> bool:
        return self.fields.get(field, "").lower() in (("true", "yes") if value else ("false", "no"))


def parse(text: str) -> Document:
    if not (match := _FRONT_MATTER.match(text)):
        return Document({}, text.strip())
    fields = {name.lower(): _value(written) for name, written in _FIELD.findall(match[1])}
    return Document(fields, text[match.end() :].strip())


def _value(written: str) -> str:
    """Much front matter is not quite YAML, as in `argument-hint: [file] [line]`. Such a value is taken as written."""
    import yaml

    try:
        value = yaml.load(f"value:{written}", yaml.BaseLoader)["value"]
    except (yaml.YAMLError, TypeError, KeyError, RecursionError):
        value = None
    return " ".join((value if isinstance(value, str) else written).split())
