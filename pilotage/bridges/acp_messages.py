"""What an editor's message holds: words, files of the repository, and images."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from acp import schema as acp

from pilotage.llm import images
from pilotage.records.commands import Attachment
from pilotage.records.errors import UsageError
from pilotage.ui.conversation import is_image


@dataclass(frozen=True)
class Message:
    """`words` name the `pins`, and hold any other attached text. `typed` is only what the person wrote."""

    words: str
    typed: str
    pins: tuple[str, ...]
    images: tuple[Attachment, ...]

    @property
    def begins_typed(self) -> bool:
        """Only the person's own text can be a command."""
        return bool(self.typed) and self.words.split()[0] == self.typed.split()[0]


def read(blocks: list[Any], root: Path) -> Message:
    words, typed, pins, shown = [], [], [], list[Attachment]()
    for block in blocks:
        attached = getattr(block, "resource", block)
        uri = getattr(attached, "uri", None) or ""
        file = Path(unquote(urlparse(uri).path))
        is_file = file.is_absolute() and urlparse(uri).scheme in ("", "file") and file.is_file()
        if isinstance(block, acp.TextContentBlock):
            typed.append(block.text)
            words.append(block.text)
        elif isinstance(attached, acp.ImageContentBlock):
            shown.append(_decoded(attached.data, file.name or f"image {len(shown) + 1}"))
        elif isinstance(attached, acp.BlobResourceContents) and (attached.mime_type or "").startswith("image/"):
            shown.append(_decoded(attached.blob, file.name))
        elif is_file and is_image(file.name):
            shown.append(images.attachment(file))
            words.append(file.name)
        elif is_file and file.resolve().is_relative_to(root):
            pins.append(str(file.resolve().relative_to(root)))
            words.append(pins[-1])
        else:
            words.append(getattr(attached, "text", None) or uri)
    return Message(" ".join(words).strip(), " ".join(typed).strip(), tuple(pins), tuple(shown))


def _decoded(data: str, name: str) -> Attachment:
    try:
        return Attachment(name, base64.b64decode(data))
    except ValueError:
        raise UsageError(f"The editor sent {name} in a broken form. Attach it again.") from None
