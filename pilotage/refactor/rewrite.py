"""Structural search and replace: each match of a pattern becomes a replacement, with its holes filled in."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ast_grep_py import SgNode

from pilotage.records.changes import Change, FileChange, Version
from pilotage.records.errors import ToolError
from pilotage.records.reports import Leftover, Report
from pilotage.tools.changes.syntax_errors import new_syntax_errors
from pilotage.tools.symbols import patterns
from pilotage.tools.symbols.patterns import HOLE, LENIENT, Match, faults, framed, parse, span
from pilotage.tools.text import notebooks
from pilotage.tools.text.align import align
from pilotage.tools.text.formats import python_fault
from pilotage.tools.text.source import Source, readable, split_lines
from pilotage.tools.tree.unread import in_words
from pilotage.tools.tree.workspace import Workspace

# No file's text has these. They mark code that must stay one node, and a line end that no indent may follow.
_OPEN, _CLOSE, _IN_STRING = "\ud801", "\ud802", "\ud803"
_HINT = "A hole's name is in capitals, as in $A, and a shell needs single quotes around it."
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c"}
_STRING = re.compile("string|heredoc|block_scalar")
_BLOCK = re.compile(
    "block|body|decorated|statements|statement_list|compound_statement|program|module|source_file|chunk|_case$"
)
_NO_VALUE = re.compile("keyword_argument|splat|spread|variadic_argument")
_TAKES_A_LAST_COMMA = re.compile(r"(\w\(|\{|(?<![\w)\]])\[)$")


class _UnfitError(Exception):
    """Raised with the reason why a match is left as it is."""


def rewrite(workspace: Workspace, pattern: str, replacement: str, glob: str = "") -> tuple[Change, Report]:
    pattern, replacement = (readable(each).replace("\r\n", "\n").strip() for each in (pattern, replacement))
    holes = set(filter(patterns.is_named, HOLE.findall(pattern)))
    if unknown := [hole for hole in HOLE.findall(replacement) if hole not in holes]:
        raise ToolError(f"The pattern has no {unknown[0]}. Its named holes are: {', '.join(sorted(holes)) or 'none'}.")
    unread = tuple(patterns.not_searched(workspace, pattern, glob))
    if not (found := list(patterns.matches_by_file(workspace, pattern, glob))):
        raise ToolError(f"Nothing in {glob or 'the tree'} matches {pattern!r:.80}. {in_words(unread) or _HINT}")
    if len(families := {_FAMILIES.get(language, language): path for path, _, language, _ in found}) > 1:
        raise ToolError(f"The pattern matches in several languages: {', '.join(families.values())}. Give a glob.")
    change: list[FileChange] = []
    leftovers: list[Leftover] = []
    count = 0
    for path, source, language, matches in found:
        file = _File(path, source, language, pattern, replacement)
        new = Source(tuple(split_lines(file.rewritten(matches))), source.bom)
        leftovers += _leftovers(workspace, path, source, new, file.left)
        if new != source:
            change.append(workspace.changed_to(path, Version(workspace.keep(path, source.data)), new.data))
            count += len(file.done)
    if not change:
        reasons = "".join(f"\n  {each.place}: {each.reason}" for each in leftovers[:10])
        raise ToolError(f"Nothing would change.{reasons or ' Each match reads like its replacement already.'}")
    if errors := new_syntax_errors(workspace, tuple(change)):
        raise ToolError(f"Nothing was written, as the result does not parse. {errors}")
    summary = f"Rewrote {_some(count, 'match', 'matches')} of {pattern!r:.80} in {_some(len(change), 'file', 'files')}."
    return tuple(change), Report(summary, leftovers=tuple(leftovers), unread=unread, keeps_behaviour=False)


def _some(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def _leftovers(workspace: Workspace, path: str, old: Source, new: Source, left: dict[int, str]) -> Iterator[Leftover]:
    for _, before, after in align(old.lines, new.lines) if left else ():
        for index in sorted(filter(before.__contains__, left)):
            line = after.start + max(min(index - before.start, len(after) - 1), 0) + 1
            yield Leftover(path, line, line, workspace.keep(path, new.data), kind="code", reason=left[index])


class _File:
    """The rewrite of one file. `left` has the reason for each match that stays, by the index of its line."""

    def __init__(self, path: str, source: Source, language: str, pattern: str, replacement: str) -> None:
        self._path, self._language, self._pattern = path, language, pattern
        self._text, self._newline = "".join(source.lines), source.end_near(1)
        unit = Source.of(replacement.encode()).indent_unit
        self._template = re.sub(rf"(?m)^({unit})+", lambda at: at[0].replace(unit, source.indent_unit), replacement)
        self._is_one_node = bool(replacement and framed(replacement, language))
        in_parentheses = framed(f"({HOLE.sub('x', replacement)})", language)
        self._value_frame = in_parentheses if self._is_one_node and language not in LENIENT else None
        self._comments: dict[int, int] = {}
        self.left: dict[int, str] = {}
        self.done: set[tuple[int, int]] = set()

    def rewritten(self, matches: list[Match]) -> str:
        old, characters = self._text, list(self._text)
        for node in (node for match in matches for node in match.node.find_all(regex=r"[\s\S]")):
            if "comment" in node.kind() and "comment" not in node.ancestors()[0].kind():
                self._comments[span(node)[0] + len(node.text().rstrip())] = span(node)[0]
            elif _STRING.search(node.kind()):
                characters[slice(*span(node))] = old[slice(*span(node))].replace("\n", _IN_STRING)
        self._text = "".join(characters)
        try:
            new = _grouped(self._between(0, len(old), matches), self._language).replace(_IN_STRING, "\n")
        except (_UnfitError, RecursionError) as error:
            reason = error if isinstance(error, _UnfitError) else "its matches nest too deep"
            raise ToolError(f"{self._path} cannot be rewritten, as {reason}. Nothing was written.") from None
        if len(now := faults(parse(new, self._language))) > len(faults(parse(old, self._language))):
            line = now[0].range().start.line
            shown = new.split("\n")[line].strip()[:200]
            raise ToolError(f"Nothing was written, as the result does not parse. {self._path}:{line + 1}: {shown}")
        return new

    def _between(self, start: int, end: int, matches: list[Match]) -> str:
        """Some of the text, with the matches in it replaced."""
        parts = []
        for index, match in enumerate(matches):
            if start <= span(match.node)[0] and span(match.node)[1] <= end:
                try:
                    first, last, new = self._replaced(match, matches[index + 1 :])
                except _UnfitError as error:
                    self.left[match.node.range().start.line] = str(error)
                    continue
                parts += [self._text[start:first], new]
                start = last
                self.done.add((first, last))
        return "".join([*parts, self._text[start:end]])

    def _replaced(self, match: Match, later: list[Match]) -> tuple[int, int, str]:
        """Where a match begins and ends, and what takes its place."""
        (start, end), text = span(match.node), self._text
        end = start + len(text[start:end].rstrip())
        if text.endswith(";", 0, end) and not self._pattern.endswith(";") and not self._template.endswith((";", "}")):
            end -= 1
        comments = {first: last for last, first in self._comments.items() if start <= first < end}
        self._require_fit(match, start, end, comments)
        inner = list(takewhile(lambda each: span(each.node)[0] < end, later))
        new = self._filled(dict(match.captures), inner, indent := self._indent_at(start))
        if any(_bare(text[first:last]) not in _bare(new) for first, last in comments.items()):
            raise _UnfitError("the replacement has no place for a comment in it")
        if not new:
            rest = re.compile(r";?[ \t]*(\r?\n|$)?").match(text, end)
            assert rest
            return start - (0 if rest[1] is None else len(indent)), rest.end(), ""
        before, after, _ = self._value_frame or framed(self._template, self._language) or ("", "", "")
        if self._value_frame:
            before, after = f"{before}(", f"){after}"
        new = _grouped(before + new + after, self._language).removeprefix(before).removesuffix(after)
        new = _indented(new, "", indent)
        return start, end, _OPEN + new + _CLOSE if self._value_frame else new

    def _require_fit(self, match: Match, start: int, end: int, comments: dict[int, int]) -> None:
        """Refuse a match that would lose code. ast-grep lets one hold more than the pattern, such as `async`."""
        own = list(self._text[start:end])
        for first, last in [*comments.items(), *(span(node) for _, nodes in match.captures for node in nodes)]:
            own[first - start : last - start] = " " * (last - first)
        if _bare("".join(own)) != _bare(HOLE.sub("", self._pattern)):
            raise _UnfitError("it holds more than the pattern")
        if notebooks.is_notebook(self._path) and re.search(rf"\n({notebooks.ESCAPE}|# %%)", self._text[start:end]):
            raise _UnfitError("it holds a line for IPython")
        if not self._is_one_node and not self._is_statement(match.node):
            raise _UnfitError("it is no whole statement, and the replacement is not one expression")

    def _filled(self, captures: dict[str, list[SgNode]], inner: list[Match], indent: str) -> str:
        """The replacement at no indent. A list that was spread over lines stays so, with its comments."""
        template = self._template
        for hole in (re.escape(hole) + r"(?!\w)" for hole, nodes in captures.items() if not nodes):
            template = re.sub(rf"{hole},\s*|,\s*{hole}|{hole}", "", template)
        new = ""
        endings: list[tuple[bool, str]] = []  # for each open bracket: may a comma end its list, and what does end it
        for token in re.finditer(rf"{HOLE.pattern}|[\s\S]", template):
            part, before, after = token[0], template[: token.start()], template[token.end() :]
            if part in "([{":
                endings.append((bool(_TAKES_A_LAST_COMMA.search(before + part)), ""))
            elif part in ")]}" and endings and (ending := endings.pop()[1]):
                new = new.rstrip(" ,") + _indented(ending, indent, "")
            if part not in captures:
                new += self._newline if part == "\n" else part
                continue
            nodes = list(captures[part])
            is_item = bool(endings and re.search(r"[(\[{,] *$", before))
            while nodes[1:] and is_item and "comment" in nodes[0].kind():
                nodes.pop(0)
            while nodes[1:] and after[:1] not in "\n" and (nodes[-1].kind() == "," or "comment" in nodes[-1].kind()):
                nodes.pop()
            start, end, is_single = span(nodes[0])[0], span(nodes[-1])[1], not part.startswith("$$$")
            end = start + len(re.sub(r"\r?\n\s*\Z", "", self._text[start:end]))
            if is_single and _NO_VALUE.search(nodes[0].kind()) and not (is_item and after.lstrip()[:1] in ",)]}"):
                raise _UnfitError(f"{part} is no plain value here")
            lead = self._text[self._gap_before(start) : start]
            if is_item and "\n" in lead:
                new = new.rstrip(" ") + _indented(lead, indent, "")
            if is_item and (ending := self._ending(nodes[-1], endings[-1][0])) and "\n" in ending:
                endings[-1] = endings[-1][0], ending
            target = re.sub(r"\S.*", "", new.rpartition("\n")[2].replace(_OPEN, "."))
            code = _indented(self._between(start, end, inner), self._indent_at(start), target)
            is_value = len(nodes) == 1 and self._language not in LENIENT and not _BLOCK.search(nodes[0].kind())
            new += _OPEN + code + _CLOSE if is_value else code
            # A chain of calls, or a closing tag, stays on a line of its own.
            if after.startswith((".", "<")) and (gap := re.compile(rf"\s+(?=[{after[0]}])").match(self._text, end)):
                new += _indented(gap[0], indent, "")
        return new

    def _ending(self, item: SgNode, with_comma: bool) -> str:
        """What stands between the last item of a list and its closing bracket."""
        closers = [each for each in item.next_all() if each.kind() in (")", "]", "}")]
        if not closers:
            return ""
        start = self._gap_before(end := span(closers[0])[0])
        return self._text[start - 1 if with_comma and self._text[start - 1] == "," else start : end]

    def _gap_before(self, at: int) -> int:
        """Where the spaces and comments before a place begin."""
        while at in self._comments or self._text[at - 1 : at].isspace():
            at = self._comments.get(at, at - 1)
        return at

    def _indent_at(self, at: int) -> str:
        line = self._text[self._text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _is_statement(self, node: SgNode) -> bool:
        """Whether a node begins its line and is a whole statement of a block."""
        outer = (each for each in node.ancestors() if _BLOCK.search(each.kind()) or not _is_wrapper(each))
        is_first = node.range().start.column == len(self._indent_at(span(node)[0]))
        return is_first and bool(_BLOCK.search(next(outer, node).kind()))


def _is_wrapper(node: SgNode) -> bool:
    return len([each for each in node.children() if each.kind() != ";" and "comment" not in each.kind()]) == 1


def _bare(code: str) -> str:
    return re.sub(rf"[\s,;\\{_IN_STRING}]", "", code)


def _indented(text: str, old: str, new: str) -> str:
    """Each line but the first, shifted from one indent to another."""

    def shifted(indent: re.Match[str]) -> str:
        return new + indent[0][len(old) :] if len(indent[0]) >= len(old) else new[: len(indent[0]) - len(old)]

    return re.sub(r"(?<=\n)[ \t]*+(?![\r\n])", shifted, text)


def _grouped(marked: str, language: str, may_add: bool = True) -> str:
    """A text without its marks, and with parentheses wherever the code around would tear a marked piece apart."""
    text, opened, pieces = "", [], set()
    for part in re.split(f"([{_OPEN}{_CLOSE}])", marked):
        if part == _OPEN:
            opened.append(len(text))
        elif part == _CLOSE:
            pieces.add((opened.pop(), len(text)))
        else:
            text += part
    root = parse(text.replace(_IN_STRING, "\n"), language)
    torn = [piece for piece in pieces if _is_torn(root, language, text, *piece)]
    if torn and not may_add:
        raise _UnfitError(f"{text[slice(*torn[0])]!r:.80} would join the code around it, even in parentheses")
    brackets = [(start, f"{_OPEN}(") for start, _ in torn] + [(end, f"){_CLOSE}") for _, end in torn]
    for at, bracket in sorted(brackets, reverse=True):
        text = text[:at] + bracket + text[at:]
    return _grouped(text, language, may_add=False) if torn else text


def _is_torn(root: SgNode, language: str, text: str, start: int, end: int) -> bool:
    """Whether the code around tears a piece apart. It never tears a name, nor what is in a string or a comment."""
    node, code = patterns.node_around(root, start, end), text[start:end].replace(_IN_STRING, "\n")
    is_script = language in ("javascript", "typescript", "tsx")
    if is_script and code.startswith("{") and text[:start].rstrip().endswith("=>"):
        return True
    if span(node) != (start, end) or node.kind() in ("arguments", "argument_list"):
        return not (code.isidentifier() or _STRING.search(node.kind()) or re.search("comment|text", node.kind()))
    # The grammar lets Python run on over a line end outside brackets, which Python itself does not.
    runs_on = language == "python" and "\n" in code and python_fault(Source((code,)))
    is_in_brackets = (each.children()[0].kind() in ("(", "[", "{") for each in node.ancestors())
    return bool(runs_on and not python_fault(Source((f"({code})",))) and not any(is_in_brackets))
