"""Editing in the person's own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from pilotage import places
from pilotage.records.errors import UsageError
from pilotage.ui.choosing import POLL_SECONDS, Overtaken, why_overtaken


def edit(before: dict[str, bytes], drafts: dict[str, bytes] | None = None) -> dict[str, bytes]:
    """Those of some files that were saved with a change. Raises UsageError if there is none, or the editor fails.

    The editor opens on the `drafts` of an earlier try, where there are some.
    """
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="pilotage-edit-") as folder:
        copies = _written(Path(folder), before | (drafts or {}))
        status, overtaken = _run(f"{editor} {shlex.join(map(str, copies.values()))}") if copies else (0, "")
        after = {path: copy.read_bytes() for path, copy in copies.items() if copy.is_file()}
    changed = {path: data for path, data in after.items() if data != before.get(path)}
    if overtaken:
        raise Overtaken(f"{overtaken} {keep(changed)}".strip())
    if status:
        raise UsageError(f"The editor ({editor}) exited with {status}; set EDITOR to choose another.")
    if not changed:
        raise UsageError("Nothing was edited.")
    return changed


def edit_text(name: str, text: str, draft: str | None = None) -> str:
    drafts = None if draft is None else {name: draft.encode("utf-8", "replace")}
    edited = edit({name: text.encode("utf-8", "replace")}, drafts)[name]
    return edited.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def keep(edits: dict[str, bytes]) -> str:
    """Save edits that could not be used, and say where they are."""
    if not edits:
        return ""
    (folder := places.home() / "drafts").mkdir(mode=0o700, parents=True, exist_ok=True)
    copies = _written(Path(tempfile.mkdtemp(prefix="edit-", dir=folder)), edits)
    return f"Your edit was not used, and is kept in {', '.join(map(str, copies.values()))}"


def _written(folder: Path, files: dict[str, bytes]) -> dict[str, Path]:
    copies = {path: folder / path for path in files}
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(files[path])
    return copies


def _run(command: str) -> tuple[int, str]:
    """The exit code, and why the edit is needed no more. The editor is left open then, as it holds unsaved text."""
    overtaken = ""
    with subprocess.Popen(command, shell=True) as process:
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
            if not overtaken and (overtaken := why_overtaken()) and process.returncode is None:
                sys.stdout.write(f"\r\n{overtaken} Close the editor to follow the run. What you save is kept.\r\n")
                sys.stdout.flush()
    return process.returncode, overtaken
