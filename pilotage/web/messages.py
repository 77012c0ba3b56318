"""A message that is typed on the page, as the command that begins its run."""

import base64
import binascii
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pilotage.engine.commands import custom
from pilotage.records.commands import Attachment, Share, Start, remembering
from pilotage.records.errors import UsageError

# The page's own commands that begin a run, with their arguments and what they do.
_OWN = {
    "plan": ("TASK", "Change nothing yet, and give a plan to discuss"),
    "remember": ("RULE", "Add a rule to this repository's instructions"),
    "remember-everywhere": ("RULE", "Add a rule to your own instructions, for every repository"),
}


@dataclass(frozen=True)
class _Image:
    """`data` is the file in base64."""

    name: str
    data: str


@dataclass(frozen=True)
class Message:
    """The fields are those of Start. `options` go on top of those that the conversation was last given."""

    text: str = ""
    after: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    explores: bool | None = None
    accepts: str | None = None
    images: tuple[_Image, ...] = ()


def slash_commands(root: Path) -> list[dict[str, str]]:
    found = {each.name: (each.usage, each.description) for each in custom.listed(root) if each.name not in _OWN}
    return [{"name": name, "usage": usage, "about": about} for name, (usage, about) in (_OWN | found).items()]


def command(message: Message, root: Path) -> Start | Share:
    images = tuple(map(_attachment, message.images))
    start = Start(root, message.text, options=message.options, after=message.after, images=images)
    start = replace(start, explores=message.explores, accepts=message.accepts)
    line = message.text.strip()
    slash = re.fullmatch(r"/([\w:.-]+)(?:\s+(.*))?", line, re.DOTALL)
    name, rest = (slash[1], slash[2] or "") if slash else ("", "")
    if name in _OWN and not rest:
        raise UsageError(f"/{name} needs a {_OWN[name][0].lower()}. Write it after the command.")
    if images and (line.startswith("!") or name in _OWN.keys() - {"plan"}):
        raise UsageError("No model reads a command or a rule, so it takes no image. Remove the image.")
    if line.startswith("!"):
        return Share(root, line[1:], message.after, message.options)
    if name == "plan":
        return replace(start, task=custom.expand(root, rest) or rest, explores=True)
    if name in _OWN:
        return remembering(replace(start, task=rest), everywhere=name == "remember-everywhere")
    if expanded := custom.expand(root, line):
        return replace(start, task=expanded)
    # With more words it may well be a sentence, such as "/health gives 500".
    if name and not rest:
        raise UsageError(f"There is no command /{name[:40]}. Type / alone to see them all.")
    return start


def _attachment(image: _Image) -> Attachment:
    try:
        return Attachment(image.name, base64.b64decode(image.data, validate=True))
    except (binascii.Error, ValueError):
        raise UsageError(f"The image {image.name[:80]} is not in base64. Attach it again.") from None
