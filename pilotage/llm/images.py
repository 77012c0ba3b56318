"""Images in prompts: which can be sent, and what they weigh."""

import base64
from pathlib import Path

from pilotage.records.conversations import Attachment
from pilotage.records.errors import UsageError

MOST_IMAGES = 8
# Anthropic takes 5 MB of base64, the least among the providers.
MOST_BYTES = 3_750_000
# Providers scale an image down until it takes about this many tokens at most.
MOST_TOKENS = 2000
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}


def attachment(path: Path) -> Attachment:
    """Of a file that is too large, only enough is read to tell."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}. Give the path of a PNG, JPEG, GIF or WebP image.")
    with path.open("rb") as file:
        return Attachment(path.name, file.read(MOST_BYTES + 1))


def data_url(image: Attachment) -> str:
    data = image.data
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), "")
    if data[:4] + data[8:12] == b"RIFFWEBP":
        kind = "image/webp"
    if not kind:
        raise UsageError(f"{image.name} is no PNG, JPEG, GIF or WebP image. Save it as one of these.")
    if len(data) > MOST_BYTES:
        raise UsageError(
            f"{image.name} is over {MOST_BYTES:,} bytes, the limit for an image. Crop it or scale it down."
        )
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
