"""Instructions for a prompt: the user's own, and the repository's at the root and above the files at hand."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from pilotage.llm.tokens import clip, estimate_up_to, share
from pilotage.records.errors import ToolError
from pilotage.tools.guidance import folders
from pilotage.tools.guidance.documents import CODE, Place
from pilotage.tools.tree.workspace import Workspace

MOST_TOKENS = 8000
_MOST_FILES = 30
_IMPORT = re.compile(r"(?<!\S)@([^\s@]+\.md)\b", re.IGNORECASE)


def instructions(workspace: Workspace, paths: Iterable[str], room: int) -> str:
    """Outer files come first, so that the nearest has the last word. They take at most a quarter of the room."""
    found: dict[Place, str] = {}
    for file in (*_users_files(), *_repository_files(workspace, paths)):
        _read_into(found, file)
    texts = {file: text for file, text in found.items() if text}
    budget = min(MOST_TOKENS, room // 4)
    shares = share([estimate_up_to(text, budget) for text in texts.values()], budget)
    return "\n\n".join(
        f"From {file if file.workspace else 'the user, for every repository'}:\n{clip(text, tokens, str(file))}"
        for (file, text), tokens in zip(texts.items(), shares, strict=True)
    )


def _users_files() -> list[Place]:
    """Ours adds to another assistant's, so that the first remembered rule does not hide all those."""
    borrowed = [file for file in folders.borrowed_instructions() if file.is_file()][:1]
    return [Place(file) for file in (*borrowed, folders.own_instructions()) if file.is_file()]


def _repository_files(workspace: Workspace, paths: Iterable[str]) -> Iterator[Place]:
    for folder in sorted({PurePosixPath(), *(folder for path in paths for folder in PurePosixPath(path).parents)}):
        for names in (folders.INSTRUCTION_NAMES, folders.PRIVATE_INSTRUCTION_NAMES):
            files = [file for name in names if (file := workspace.root / folder / name).is_file()]
            yield from (Place(file, workspace) for file in files[:1])


def _read_into(found: dict[Place, str], file: Place) -> None:
    """A file, and then the Markdown files that it names as in `@docs/style.md`."""
    workspace = file.workspace
    try:
        text = workspace.text(workspace.whole(str(file))).strip() if workspace else file.read().strip()
    except ToolError as error:
        text = f"[not read: {error}]"
    if text in found.values():  # a link or a copy, or a circle of imports
        return
    found[file] = text
    for name in _IMPORT.findall(CODE.sub("", text)):
        if len(found) < _MOST_FILES and (imported := file.sibling(name)):
            _read_into(found, imported)
