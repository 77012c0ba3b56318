"""The code that holds a message which the task quotes, such as the text of an error."""

import re

from pilotage.records.fragments import Entry, Fragment
from pilotage.tools.symbols import by_name
from pilotage.tools.tree.workspace import Workspace

_WORDS_IN_A_PHRASE = 5
_MOST_PHRASES = 400
_MOST_PLACES = 2
_NEAR = 6


def quotes(workspace: Workspace, code: list[tuple[str, bytes]], task: str) -> list[Entry]:
    """Strings in the source that share five words in a row with the task. More than two would be a figure of speech."""
    words = task.encode("utf-8", "replace").split()
    runs = (words[at : at + _WORDS_IN_A_PHRASE] for at in range(len(words) - _WORDS_IN_A_PHRASE + 1))
    phrases = list(dict.fromkeys(b" ".join(run).strip(b"\"'`.,:;!?") for run in runs))[-_MOST_PHRASES:]
    if not any(phrases):
        return []
    import ahocorasick

    automaton = ahocorasick.Automaton()
    for phrase in filter(None, phrases):
        automaton.add_word(phrase.decode("latin-1"), None)
    automaton.make_automaton()
    places: dict[tuple[str, int], None] = {}
    for path, data in code:
        for end, _ in () if by_name.is_test(path) else automaton.iter(data.decode("latin-1")):
            if re.search(rb"[\"'`]", data[data.rfind(b"\n", 0, end) + 1 : end]):
                places[path, data.count(b"\n", 0, end) + 1] = None
            if len(places) > _MOST_PLACES:
                return []
    fragments = []
    for path, line in places:
        whole = workspace.whole(path)
        fragments.append(Fragment(path, max(line - _NEAR, 1), min(line + _NEAR, whole.end), whole.version))
    return [Entry("quoted by the task", tuple(fragments), priority=1)]
