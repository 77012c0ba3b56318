"""Globs as in .gitignore: one with no slash matches at any depth, and a folder stands for all that is in it."""

import re

import regex

from pilotage.records.errors import ToolError

_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


def compiled(glob: str) -> regex.Pattern[str]:
    """A pattern that fully matches the paths of a glob."""
    anchored, name = "/" in glob.rstrip("/"), glob.removeprefix("./").strip("/")
    parts = _PARTS | ({",": "|"} if "{" in name else {})
    translated = "".join(
        parts.get(part) or (part.replace("[!", "[^") if len(part) > 2 else re.escape(part))
        for part in re.findall(r"\*\*/?|\[[^\]]+\]|.", name)
    )
    try:
        return regex.compile(f"{'' if anchored else '(?:.*/)?'}(?:{translated})(?:/.*)?", regex.DOTALL)
    except regex.error as error:
        raise ToolError(f"{glob!r} is not a glob: {error}.") from None
