"""Skills: folders with a SKILL.md, of which a prompt holds only the name and description until one is used."""

import difflib
import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pilotage.records.errors import ToolError
from pilotage.tools.guidance import folders
from pilotage.tools.guidance.documents import Document, Place, parse
from pilotage.tools.tree.workspace import Workspace

_MOST_FILES_NAMED = 50
_MOST_NAME_CHARS = 64


@dataclass(frozen=True)
class Skill:
    """One that cannot be read has a `problem`, and an empty document."""

    name: str
    folder: Place
    document: Document
    problem: str = ""

    @property
    def is_for_models(self) -> bool:
        return not (self.problem or self.document.says("disable-model-invocation", True))

    def text(self) -> str:
        """The instructions, and the names of the files that come with them."""
        top = self.folder.path
        paths = (Path(folder, name) for folder, _, names in os.walk(top) for name in sorted(names))
        others = (str(path.relative_to(top)) for path in paths if path != top / "SKILL.md")
        shown = (name for name in others if not re.search(r"(^|/)(\.|__pycache__|node_modules/)", name))
        if not (names := ", ".join(islice(shown, _MOST_FILES_NAMED))):
            return self.document.body
        return (
            f"{self.document.body}\n\nIts files are in {self.folder}, and skill({self.name!r}, file) reads one: {names}"
        )

    def file(self, name: str) -> str:
        if "\0" in name or not Path(os.path.realpath(self.folder.path / name)).is_relative_to(
            self.folder.path.resolve()
        ):
            raise ToolError(f"{name!r:.200} is outside the folder of the skill {self.name}.")
        return (self.folder / name).read()


def find(workspace: Workspace) -> dict[str, Skill]:
    """The user's own come first, so that a repository cannot put another in the place of one."""
    tops = [*map(Place, folders.user_skills())]
    tops += [Place(workspace.root / name, workspace) for name in folders.REPOSITORY_SKILLS]
    found: dict[str, Skill] = {}
    for folder in (child for top in tops for child in top.children()):
        if os.path.lexists(folder.path / "SKILL.md"):
            skill = _read(folder)
            found.setdefault(skill.name, skill)
    return found


def named(workspace: Workspace, name: str) -> Skill:
    found = find(workspace)
    if not (skill := found.get(name)):
        close = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, found, 1))
        raise ToolError(f"There is no skill {name!r:.80}.{close}")
    if skill.problem:
        raise ToolError(skill.problem)
    return skill


def _read(folder: Place) -> Skill:
    try:
        document, problem = parse((folder / "SKILL.md").read()), ""
    except ToolError as error:
        document, problem = Document({}, ""), str(error)
    name = "-".join((document.fields.get("name") or folder.path.name).split())
    return Skill(name[:_MOST_NAME_CHARS], folder, document, problem)
