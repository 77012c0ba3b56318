"""Masks as a running plan holds them: one character each, which no slice, replacement or change of case can damage."""

import json
import re

from pilotage.records.errors import ToolError

# A stretch of Unicode that is set aside for private use.
_FIRST, _MOST = 0x108000, 0x4000
# Such a character, as it is and as `repr` and JSON spell it, once or several times over.
_SPELLINGS = r"[\U00108000-\U0010bfff]|(?i:\\{1,8}U0010[89ab][0-9a-f]{3}|\\{1,8}udbe[0-9a-f]\\{1,8}ud[c-f][0-9a-f]{2})"
_CHARACTER = re.compile(_SPELLINGS)
_IN_A_PATTERN = re.compile(r"\\(\[secret:[0-9a-f]{8})\\\]")


class MaskCharacters:
    """The characters of one execution of a plan. They are given out in order, so a replay gets the same ones."""

    def __init__(self, mask: re.Pattern[str]) -> None:
        self._mask = mask
        # What only looks like one of these characters is packed too, and so comes back as it was.
        self._packed = re.compile(f"{mask.pattern}|{_SPELLINGS}")
        self._characters: dict[str, str] = {}
        self._texts: dict[str, str] = {}

    def pack(self, text: str) -> str:
        return self._packed.sub(self._character_for, text)

    def pack_plan(self, plan: str) -> str:
        """Pack the masks that a plan spells out, even in a regular expression, so they equal those in results."""
        return self._mask.sub(self._character_for, _IN_A_PATTERN.sub(r"\1]", plan))

    def unpack(self, text: str) -> str:
        return _CHARACTER.sub(self._text_for, text) if self._texts else text

    def _character_for(self, match: re.Match[str]) -> str:
        if match[0] not in self._characters:
            if len(self._characters) == _MOST:
                raise ToolError(f"The plan has met over {_MOST:,} secrets, the limit. Have it read less.")
            character = self._characters[match[0]] = chr(_FIRST + len(self._characters))
            for spelling in (character, ascii(character)[1:-1], json.dumps(character)[1:-1]):
                self._texts[_plain(spelling)] = match[0]
        return self._characters[match[0]]

    def _text_for(self, match: re.Match[str]) -> str:
        """The mask for a spelling of its character. Of the backslashes before it, those that are not its own stay."""
        slashes = len(match[0]) - len(match[0].lstrip("\\"))
        own = slashes & -slashes  # each round of escaping doubles both kinds
        text = self._texts.get(_plain(match[0]))
        return match[0] if text is None else match[0][: slashes - own] + text


def _plain(spelling: str) -> str:
    return spelling.replace("\\", "").lower()
