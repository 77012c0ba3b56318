"""What the first prompt carries unasked: the definitions and uses of the names and paths that the task mentions."""

import builtins
import re
from collections.abc import Iterable, Iterator

from pilotage.planner.frames import frames
from pilotage.planner.quotes import quotes
from pilotage.records.fragments import Entry, Fragment
from pilotage.tools.symbols import by_name
from pilotage.tools.symbols.grammars import grammar_for
from pilotage.tools.tree.workspace import Workspace

USES = ("uses of ", "imports of ")
OUTLINE = "outline of "
MOST_NAMES = 8
MOST_USES = 40
SMALL_FILE_LINES = 150
_MOST_WORDS = 30
_SHORT_TASK_WORDS = 30
_MOST_OUTLINED = 200
_COMMON_WORD_FILES = 60
# Thai, Chinese, Japanese and Korean put no space between a name and the next word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\uffff]+")
# Names in code are mostly English words. So an English task would seem to name things that a German one does not.
_ENGLISH = frozenset(
    """about add after all also and any are argument because been before being but call called calls can change
    class code could create default delete does each empty error every fail failing fails false file files fix folder
    for from function get has have how import imports instead into its just keep like make method module more move
    name need new none not now one only option other our out parameter pass please remove rename replace return
    returns run same set should some string test tests than that the their them then there these they this true two
    type update use used uses value want was what when where which while why will with without work would wrong you
    """.split()  # noqa: SIM905
)


def brief(workspace: Workspace, task: str, follows_up: bool = False) -> list[Entry]:
    written, framed = task, frames(workspace, task)
    if framed:  # the other lines of a traceback name much, and little of it matters
        task = re.sub(r'^\s*File ".*\n(?: {4}.*\n)*|^\s+at .*\n|\S+\.py(?:::\w+)+\S*', " ", f"{task}\n", flags=re.M)
    is_long = len(task.split()) > _SHORT_TASK_WORDS
    task += "\n" + _UNSPACED.sub(" x ", task)
    words = [word[2:] if word.startswith("./") else word.strip(".:-") for word in re.findall(r"[\w./:@$-]+", task)]
    paths = list(dict.fromkeys(_paths(workspace, task, words)))[:MOST_NAMES]
    code = list(workspace.scan(filter(grammar_for, workspace.files())))
    quoted = quotes(workspace, code, written) if is_long else []
    entries = [entry for path, line in paths for entry in _about_file(workspace, code, path, line)]
    names = [word for word in words if re.fullmatch(r"[^\W\d][\w$]*((\.|::)[^\W\d]\w*)*", word)]
    names = [
        name for name in dict.fromkeys(names) if not any(path.endswith(f"/{name}") or path == name for path, _ in paths)
    ]
    names = [name for name in names if len(name) > 1 and (_is_code(name, task) or not _is_english(name, task))]
    if is_long or follows_up:  # plain words are then more often names by chance than meant as such
        names = [name for name in names if _is_code(name, task)]
    names = [name for name in names if not any(other.endswith(f".{name}") for other in names)]
    found = 0
    for name in sorted(names, key=lambda name: not _is_code(name, task))[:_MOST_WORDS]:
        if found < MOST_NAMES and (about := _about_name(workspace, code, name, _is_code(name, task), dict(paths))):
            entries += about
            found += 1
    return [entry for entry in [*framed, *quoted, *entries] if entry.fragments]


def names_a_file(entries: Iterable[Entry]) -> bool:
    return any(each.fragments and each.tag.removeprefix(OUTLINE) == each.fragments[0].path for each in entries)


def _is_code(word: str, task: str) -> bool:
    shaped = re.search(r"_|[a-z][A-Z]|\w\w(\.|::)\w", word)
    capital_mid_sentence = len(word) > 2 and word[0].isupper() and re.search(rf"[\w,] {re.escape(word)}\b", task)
    marked = re.search(rf"[`|]{re.escape(word)}|(?<![A-Za-z0-9_]){re.escape(word)}\(", task)
    return bool(shaped or capital_mid_sentence or marked)


def _is_english(word: str, task: str) -> bool:
    return len(word) < 3 or word.lower() in _ENGLISH or bool(re.search(rf"\ban? {re.escape(word)}\b", task))


def _paths(workspace: Workspace, task: str, words: list[str]) -> Iterator[tuple[str, int]]:
    """Each file that the task names, with the line if it gives one."""
    yield from ((path, 0) for path in workspace.files() if " " in path and path in task)
    for word in list(dict.fromkeys(word for word in words if "." in word or "/" in word))[:_MOST_WORDS]:
        name, _, rest = word.removeprefix(f"{workspace.root}/").removeprefix("@").partition(":")
        matches = [path for path in workspace.files() if path == name or path.endswith(f"/{name}")]
        if name in matches or len(matches) <= 2:
            line = re.match(r"\d{1,9}", rest)
            yield from ((path, int(line[0]) if line else 0) for path in ([name] if name in matches else matches))


def _about_file(workspace: Workspace, code: list[tuple[str, bytes]], path: str, line: int) -> list[Entry]:
    if not any(workspace.scan([path])):
        return []
    whole = workspace.whole(path)
    if whole.end <= SMALL_FILE_LINES:
        entries = [Entry(path, (whole,))]
    elif 0 < line <= whole.end:
        entries = [Entry(path, (Fragment(path, max(line - 15, 1), min(line + 15, whole.end), whole.version),))]
    else:
        top = [each for each in by_name.outline(workspace, path) if "." not in each.name]
        entries = [
            Entry(OUTLINE + path, tuple(top[:_MOST_OUTLINED]) or (Fragment(path, 1, 40, whole.version),), priority=-1)
        ]
    stem = re.sub(r"(/__init__|/index|/mod)?\.\w+$", "", path).rpartition("/")[2]
    word = re.escape(stem.encode("utf-8", "replace"))
    importing = re.compile(rb"\b(?:import|from|require|include|use|mock)\b[^\n]{0,200}?\b%s\b" % word)
    holders = [(other, data) for other, data in code if other != path and stem.encode("utf-8", "replace") in data]
    importers = by_name.mentions(workspace, holders, importing) if grammar_for(path) else []
    return entries + (
        [Entry(f"imports of {stem}", tuple(importers), priority=-1)] if len(importers) <= MOST_USES else []
    )


def _about_name(
    workspace: Workspace, code: list[tuple[str, bytes]], word: str, is_code: bool, paths: dict[str, int]
) -> list[Entry]:
    name = word.replace("::", ".")
    last = name.rpartition(".")[2].encode()
    holders = [(path, data) for path, data in code if last in data]
    named_holders = [(path, data) for path, data in holders if path in paths]
    definitions = by_name.definitions_in(workspace, named_holders, name)
    if not definitions and (is_code or len(holders) <= _COMMON_WORD_FILES):
        definitions = by_name.definitions_in(workspace, holders, name)
    if not definitions and "." in name and len(holders) <= _COMMON_WORD_FILES:
        # As in `click.Choice`, a package may hand on what one of its modules defines.
        package = name.partition(".")[0]
        inside = [(path, data) for path, data in holders if f"/{package}/" in f"/{path}"]
        definitions = by_name.definitions_in(workspace, inside, name.partition(".")[2])
    if not definitions and "." not in name and not name.istitle():
        definitions = _named_after(workspace, code, name)
    if not is_code:
        # A plain word may be English that happens to be a name, so only a clear match counts.
        definitions = [each for each in definitions if each.end > each.start and not by_name.is_test(each.path)]
        if not 0 < len(definitions) <= 2:
            return []
    # The head of a long class tells little, and would crowd out a method that the task also names.
    is_long = any(each.end - each.start > SMALL_FILE_LINES for each in definitions)
    priority = (0 if is_code else -2) - (2 if is_long else 0)
    uses = by_name.references_in(workspace, holders, name) if len(holders) <= _COMMON_WORD_FILES else []
    if hasattr(builtins, name) and not any(each.name == name for each in definitions):
        return []
    if not definitions and len(uses) > MOST_USES:
        return []
    return [
        Entry(_tag(word, definitions, 3), tuple(definitions[:3]), priority=priority),
        Entry(_tag(f"uses of {word}", uses, MOST_USES), tuple(uses[:MOST_USES]), priority=-1 if is_code else -3),
    ]


def _named_after(workspace: Workspace, code: list[tuple[str, bytes]], word: str) -> list[Fragment]:
    """One or two definitions with the word in their names, as `do_unique` has `unique`."""
    parts = re.findall(r"[A-Z]?[a-z0-9]+", word)
    snake, camel = "_".join(parts).lower().encode(), "".join(map(str.title, parts)).encode()
    pattern = re.compile(rb"\b(?:def|class|function|func|fn) +(\w*?(?:(?<![a-z])%s|%s)(?![a-z])\w*)" % (snake, camel))
    holders = [(path, data) for path, data in code if (snake in data or camel in data) and not by_name.is_test(path)]
    if len(word) < 5 or not parts or len(holders) > _COMMON_WORD_FILES:
        return []
    names = {name.decode() for _, data in holders for name in pattern.findall(data)}
    few = sorted(names) if len(names) <= 2 else []
    return [each for name in few for each in by_name.definitions_in(workspace, holders, name)]


def _tag(tag: str, found: list[Fragment], most: int) -> str:
    return tag if len(found) <= most else f"{tag}, only {most} of {len(found)}"
