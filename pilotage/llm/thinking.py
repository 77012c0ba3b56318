"""Telling a model's thinking from its reply, where a server leaves both in one text.

Only what follows the thinking counts. The opening tag is missing if the server's template wrote it into the prompt.
A tag that stands in code, or in the middle of a sentence, is only being quoted. Thinking is prose, in which a `#` or
a lone quotation mark means nothing, so Python's comments and long strings count only in what parses as Python.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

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
  | `[^`\n]++` (?!``)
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
  | (?<![^\s]) (?P<comment>\#)\ [^\n]*+
"""
_OUTSIDE_QUOTES = re.compile(rf"(?P<tag>{_TAGS}) | (?P<short>{_QUOTES})", re.VERBOSE)
_OUTSIDE_CODE = re.compile(rf"(?P<tag>{_TAGS}) | {_CODE} | (?P<short>{_QUOTES})", re.VERBOSE | re.MULTILINE)
_AFTER_A_WORD = re.compile(r"(?<=[\w,] )|(?<=\()")
_ENDS_ITS_LINE = re.compile(r"[ \t\r]*+\n\s*+\S")
_ANY_TAG = re.compile(_TAGS)
_NO_QUOTATION_MARK = re.compile(r"\\.|(?<=\w\w)'(?=\w)|(?<=I)'")
_FENCE = re.compile(r"^`{3,}(\w*)[ \t]*\r?$", re.MULTILINE)
_MOST_FENCES = 12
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
            return (text, "") if _may_end_a_comment(tag) else (before, after)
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
    at = 0
    while match := pattern.search(text, at):
        at = match.end()
        if match["tag"]:
            if not _is_in_a_sentence(match):
                yield match
        elif (hidden := _ANY_TAG.search(match[0])) and not _quotes_its_tags(match):
            # Go on after the stray mark. Of a false comment that is the last `#` before its tag.
            last_sign = match[0].rfind("#", 0, hidden.start()) if match.groupdict().get("comment") else 0
            at = match.start() + last_sign + len(match.groupdict().get("quotes") or " ")


def _quotes_its_tags(code: re.Match[str]) -> bool:
    """Whether what looks like code around a tag is code, and is not made of stray marks."""
    groups = code.groupdict()
    if groups.get("comment"):
        # One that ends in a closing tag may as well be the last line of the thinking.
        return _is_in_python(code) and not _ends_thinking(code)
    if groups.get("quotes"):
        return _is_in_python(code)
    if groups["short"]:
        line = _NO_QUOTATION_MARK.sub("", _line_of(code))
        return line.count(code[0][-1]) % 2 == 0 or _is_in_python(code)
    return True


def _ends_thinking(comment: re.Match[str]) -> bool:
    tags = _OUTSIDE_QUOTES.finditer(comment.string, comment.start(), comment.end())
    return any(tag["tag"] in _CLOSING_TAGS.values() and not _is_in_a_sentence(tag) for tag in tags)


def _may_end_a_comment(tag: re.Match[str]) -> bool:
    """Whether the text reads as well as one plan that speaks of the tag. Then neither reading is safe to run."""
    return bool(_AFTER_A_WORD.match(tag.string, tag.start())) and _is_in_python(tag)


def _line_of(match: re.Match[str]) -> str:
    """A very long line is cut, so that time stays in step with size."""
    before = match.string[max(match.start() - 2000, 0) : match.start()].rpartition("\n")[2]
    return before + match[0] + match.string[match.end() : match.end() + 2000].partition("\n")[0]


def _is_in_python(match: re.Match[str]) -> bool:
    return any(start <= match.start() and match.end() <= end for start, end in _python_spans(match.string))


@lru_cache(1)
def _python_spans(text: str) -> list[tuple[int, int]]:
    """All of a text if it is Python, or else its fenced blocks that are. A fence may also stand in their strings."""
    if _parses(text):
        return [(0, len(text))]
    fences, spans = list(islice(_FENCE.finditer(text), _MOST_FENCES)), [(0, 0)]
    for number, opening in enumerate(fences):
        if opening.start() > spans[-1][1] or not number:
            ends = [*(fence.start() for fence in fences[number + 1 :] if not fence[1]), len(text)]
            if end := next((end for end in ends if _parses(text[opening.end() : end])), None):
                spans.append((opening.end(), end))
    return spans


def _parses(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _is_in_a_sentence(tag: re.Match[str]) -> bool:
    return bool(_AFTER_A_WORD.match(tag.string, tag.start())) and not _ENDS_ITS_LINE.match(tag.string, tag.end())
