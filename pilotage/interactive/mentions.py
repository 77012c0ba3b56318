"""`@path` and `@symbol` in a line."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from pilotage.ui.conversation import is_image

_LONGEST_PATH = 4096
# Code in backticks is passed over, as decorators begin with @ too.
MENTION = re.compile(r'```.*?(?:```|\Z)|`[^`\n]*`|(?<![^\s(])@(?:"([^"\n]+)"|([^\s"`]*[^\s"`.,:;!?)\']))', re.DOTALL)
UNFINISHED = re.compile(r'(?<![^\s(])@(?:"([^"\n]*)|([^\s"`]*))\Z')


def targets(line: str) -> tuple[str, ...]:
    named = (quoted or bare.removesuffix("(").removesuffix("'s") for quoted, bare in MENTION.findall(line))
    return tuple(dict.fromkeys(filter(None, named)))


def has_words(line: str) -> bool:
    """Whether the line says anything besides its mentions."""
    return bool(MENTION.sub(lambda match: "" if match.lastindex else match[0], line).strip(" \n,"))


def dropped_image(pasted: str) -> str | None:
    """The mention of an image that was dragged into the window, where it arrives as a quoted absolute path."""
    with suppress(ValueError, OSError):
        match shlex.split(pasted) if len(pasted) < _LONGEST_PATH else []:
            case [path] if is_image(path) and path.startswith("/") and Path(path).is_file():
                return spelled(path)
    return None


def spelled(target: str) -> str:
    return f"@{target}" if targets(f"@{target}") == (target,) else f'@"{target}"'
