"""The repository's own instructions: AGENTS.md at the root, and in the folders above the files at hand."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from pilotage.llm.tokens import clip, estimate_up_to, share
from pilotage.records.errors import ToolError
from pilotage.tools.tree.workspace import Workspace

MOST_TOKENS = 8000


def instructions(workspace: Workspace, paths: Iterable[str], room: int) -> str:
    """Outer files come first, so that the nearest has the last word. They take at most a quarter of the room."""
    folders = {PurePosixPath(), *(folder for path in paths for folder in PurePosixPath(path).parents)}
    found = {}
    for file in (str(folder / "AGENTS.md") for folder in sorted(folders)):
        if (workspace.root / file).is_file():
            try:
                found[file] = workspace.text(workspace.whole(file)).strip()
            except ToolError as error:
                found[file] = f"[not read: {error}]"
    budget = min(MOST_TOKENS, room // 4)
    shares = share([estimate_up_to(text, budget) for text in found.values()], budget)
    return "\n\n".join(
        f"From {file}:\n{clip(text, tokens, file)}" for (file, text), tokens in zip(found.items(), shares, strict=True)
    )
