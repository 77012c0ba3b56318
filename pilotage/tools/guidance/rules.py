"""Adding a rule to an instruction file, as an item of a list at its end."""

from pilotage.records.changes import Change
from pilotage.records.errors import ToolError
from pilotage.tools.changes.arithmetic import effective
from pilotage.tools.guidance import folders
from pilotage.tools.guidance.documents import Place
from pilotage.tools.tree.workspace import Workspace

MAX_CHARS = 2000


def as_item(rule: str) -> str:
    lines = [line.rstrip() for line in rule.strip().removeprefix("- ").splitlines() if line.strip()]
    if not lines:
        raise ToolError("The rule is empty. Say what is to be remembered.")
    if len(rule) > MAX_CHARS:
        raise ToolError(f"The rule is over {MAX_CHARS:,} characters, the limit. Shorten it, or make it a skill.")
    return "- " + "\n  ".join(lines)


def repository_file(workspace: Workspace) -> str:
    """The one that is in force, since a new AGENTS.md would hide a CLAUDE.md."""
    names = folders.INSTRUCTION_NAMES
    return workspace.resolve(next((name for name in names if (workspace.root / name).is_file()), names[0]))


def added_to_repository(workspace: Workspace, path: str, item: str) -> Change:
    before = workspace.version(path)
    data = workspace.text_of(path, before.blob).data if before else b""
    return effective([workspace.changed_to(path, before, data + _ending(data, item))])


def user_has(item: str) -> bool:
    return not _ending(_users_data(), item)


def add_for_user(item: str) -> None:
    ending = _ending(_users_data(), item)
    try:
        folders.own_instructions().parent.mkdir(parents=True, exist_ok=True)
        with folders.own_instructions().open("ab") as file:
            file.write(ending)
    except OSError as error:
        raise ToolError(f"Cannot write {folders.own_instructions()}: {error.strerror}.") from None


def _users_data() -> bytes:
    if not folders.own_instructions().exists():
        return b""
    Place(folders.own_instructions()).read()  # refuses what is not UTF-8
    return folders.own_instructions().read_bytes()


def _ending(data: bytes, item: str) -> bytes:
    """What to append, with the file's own line ends. Nothing if it has that item."""
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if f"\n{item}\n" in f"\n{text}\n":
        return b""
    last = text.removesuffix("\n").rpartition("\n")[2]
    gap = "\n" if text and not text.endswith("\n") else ""
    if last.strip() and not last.startswith(("- ", "  ")):
        gap += "\n"
    return f"{gap}{item}\n".replace("\n", "\r\n" if b"\r\n" in data else "\n").encode("utf-8", "replace")
