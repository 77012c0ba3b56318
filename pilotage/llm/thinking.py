"""Telling a model's thinking from its reply, where a server leaves both in one text.

Only what follows the thinking counts. The opening tag is missing if the server's template wrote it into the prompt.
A tag that stands in code, or in the middle of a sentence, is only being quoted.
"""

import re
from collections.abc import Iterator

_CLOSING_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_TAGS = "|".join(map(re.escape, [*_CLOSING_TAGS, *_CLOSING_TAGS.values()]))
_QUOTES = r"""
    (?<!\\) "(?:\\.|[^"\\\n])*+"
  | (?<![\w\\]) [rbf]{0,2} '(?:\\.|[^'\\\n])*+' (?!\w)
  | `[^`\n]++`
"""
_TAKES_TEXT = r""" :[\d$%][\d$,\ ]*+ [aic] [\ \t]*+ (?:"[^\n]*+)? \r?\n """
_CODE = rf"""
    # A fenced block. One that meets another opening fence was never closed.
    ^[\ \t]*+ (?P<fence>`{{3,}}+|~{{3,}}+) [^`\n]*+\n
    (?:(?![\ \t]*+(?P=fence))[^\n]*+\n)*+
    [\ \t]*+(?P=fence) [\ \t\r]*+$
    # In the edit language: a command with its text, a substitution.
  | ^{_TAKES_TEXT} (?:(?!\.\r?$|:e\ |{_TAKES_TEXT})[^\n]*+\n)*+ \.\r?$
  | ^:[\d$%][\d$,\ ]*+ s (?P<mark>[^\w\s]) (?:(?!(?P=mark))[^\n])*+ (?P=mark) (?:(?!(?P=mark))[^\n])*+
    # In a plan: a long string, a comment.
  | (?<!\\) (?P<quotes>\"\"\"|''') (?:\\[\s\S]|(?!(?P=quotes))[^\\])*+ (?P=quotes)
  | (?<![^\s]) \#\ [^\n]*+
"""
_OUTSIDE_QUOTES = re.compile(rf"(?P<tag>{_TAGS}) | {_QUOTES}", re.VERBOSE)
_OUTSIDE_CODE = re.compile(rf"(?P<tag>{_TAGS}) | {_CODE} | {_QUOTES}", re.VERBOSE | re.MULTILINE)
_AFTER_A_WORD = re.compile(r"(?<=[\w,] )|(?<=\()")
_ENDS_ITS_LINE = re.compile(r"[ \t\r]*+\n\s*+\S")
# Each block may take a pass over the text. A model that begins to think more often than this is in a loop.
_MOST_BLOCKS = 20


def separate(text: str) -> tuple[str, str]:
    """The thinking and the reply. Thinking that never ends leaves no reply."""
    thoughts = []
    for _ in range(_MOST_BLOCKS):
        if not (block := _first_block(text)):
            break
        thought, text = block
        thoughts.append(thought.strip())
        text = re.sub(r"\A[ \t]*(?:\s*\n)?", "", text)
    else:
        thoughts.append(text)
        text = ""
    return "\n\n".join(filter(None, thoughts)), text


def _first_block(text: str) -> tuple[str, str] | None:
    """The text up to the end of the first block of thinking, and the text after it."""
    for tag in _tags(_OUTSIDE_CODE, text):
        before, after = text[: tag.start()], text[tag.end() :]
        if tag[0] not in _CLOSING_TAGS:
            return before, after
        if not before.rpartition("\n")[2].strip():
            thought, rest = _until(_CLOSING_TAGS[tag[0]], after)
            return before + thought, rest
    return None


def _until(closing: str, text: str) -> tuple[str, str]:
    """Split at the tag that closes a block. A draft may leave its code unclosed, so that the tag seems to be in it."""
    for pattern in (_OUTSIDE_CODE, _OUTSIDE_QUOTES):
        for tag in _tags(pattern, text):
            if tag[0] == closing:
                return text[: tag.start()], text[tag.end() :]
    # The tag is due, so one after a word will do: the last, as those before it may be talk about the tag.
    bare = [tag for tag in _OUTSIDE_QUOTES.finditer(text) if tag["tag"] == closing]
    return (text[: bare[-1].start()], text[bare[-1].end() :]) if bare else (text, "")


def _tags(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for match in pattern.finditer(text):
        if match["tag"] and not _is_in_a_sentence(match):
            yield match


def _is_in_a_sentence(tag: re.Match[str]) -> bool:
    return bool(_AFTER_A_WORD.match(tag.string, tag.start())) and not _ENDS_ITS_LINE.match(tag.string, tag.end())
